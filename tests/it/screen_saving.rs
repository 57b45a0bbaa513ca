//! Reviewing and saving on the screen, and typing ahead of it.

use insta::assert_snapshot;
use landfall::internals::tui::Origin;

use crate::screen::{SHOP, shop};
use crate::screen_driver::{ESC, Screen, objects, sample};
use crate::support::{edit, files_in, landfall};

#[test]
fn keys_typed_before_anything_has_loaded_save_the_whole_set_and_quit() {
    let mut screen = Screen::of(sample());
    assert!(screen.press(":deployments\na:promotions\naw\nq").has_quit());
    assert_eq!(screen.file("imports.tf").matches("import {").count(), 8);
}

#[test]
fn a_step_that_fails_stops_the_keys_behind_it() {
    let mut screen = Screen::of(sample());
    screen
        .press(":deployments\na:nonsense\naw\nq")
        .shows("were not run")
        .shows("5 marked");
    assert!(!screen.has_quit() && screen.file("landfall.yaml").is_empty());
}

#[test]
fn the_review_lists_findings_files_and_objects_and_the_save_says_what_is_next() {
    let mut screen = shop();
    assert_snapshot!("review", screen.press("Aw").text());
    assert_snapshot!("review_wide", screen.resize(120, 30).press("jj").text());
    screen.press("G ").shows("2 objects").press("u").shows("3 objects");
    screen.press("\n").shows("Wrote 9 files").shows("no step can run here");
    screen
        .press(ESC)
        .shows("saved")
        .press("w")
        .shows("same      shop.tf")
        .press("\n")
        .shows("Nothing changed");
}

#[test]
fn nothing_is_written_for_nothing() {
    let mut screen = shop();
    screen.press("w\n").shows("there is nothing to save");
    assert_eq!(std::fs::read_dir(screen.folder.path()).unwrap().count(), 0);
}

#[test]
fn quitting_asks_only_when_work_is_unsaved() {
    let mut screen = shop();
    assert_snapshot!(screen.press(" q").text());
    assert!(!screen.press("\nn").has_quit());
    assert!(screen.press("qy").has_quit());
    assert!(shop().press(" uq").has_quit());
}

#[test]
fn the_folder_can_be_changed_and_a_bad_one_is_explained() {
    let mut screen = shop();
    std::fs::write(screen.folder.path().join("broken.tf"), "resource {{").unwrap();
    screen
        .press(" w")
        .shows("not valid HCL")
        .press("\n")
        .shows("nothing was saved");
    assert!(
        screen
            .press("o/inner\n\n")
            .file("inner/shop.tf")
            .contains("deployment_cart")
    );
}

#[test]
fn a_second_run_starts_from_the_marks_and_decisions_of_the_folder() {
    let mut first = shop();
    first.press("ar\nw\n");
    let mut second = first.again(objects(&SHOP.replace("web:1", "web:2")));
    second
        .press("")
        .shows("2 marked")
        .lacks("to decide")
        .shows("saved")
        .shows("changed");
    assert!(second.press("q").has_quit());
}

#[test]
fn a_conflict_keeps_the_edit_until_the_other_side_is_picked() {
    let mut first = shop();
    first.press(":cm\n w\n");
    edit(&first.folder.path().join("shop.tf"), "blue", "green");
    let mut second = first.again(objects(&SHOP.replace("blue", "red").replace("large", "small")));
    assert_snapshot!(second.press("w").text());
    second.press("\n").shows("Your edit is kept in 1 open conflict");
    assert!(second.file("shop.tf").contains("green") && second.file("shop.tf").contains("small"));
    assert!(second.press("w \n").file("shop.tf").contains("red"));
}

#[test]
fn an_unmarked_object_keeps_its_block_until_a_removed_block_is_asked_for() {
    let mut screen = shop();
    screen
        .press("aw\n")
        .press(ESC)
        .press(" w")
        .shows("unmarked  Deployment.apps/shop/cart")
        .press("\n");
    assert!(screen.file("shop.tf").contains("deployment_cart"));
    screen.press("w").shows("space write removed").press(" \n");
    assert!(!screen.file("shop.tf").contains("deployment_cart") && screen.file("moved.tf").contains("destroy = false"));
    assert!(screen.press("q").has_quit());
}

#[test]
fn a_deleted_block_that_would_destroy_its_object_needs_a_yes() {
    let mut screen = shop();
    std::fs::write(screen.press(":cm\n w\n").press(ESC).folder.path().join("shop.tf"), "").unwrap();
    screen
        .press(" w")
        .shows("destroys  ConfigMap/shop/settings")
        .press("\n")
        .shows("Save all the same?");
    assert!(screen.press("n \n").file("moved.tf").contains("destroy = false"));
}

#[test]
fn other_files_leave_the_objects_of_the_folder_alone() {
    let mut first = shop();
    let (blocks, imports) = (first.press("aw\n").file("shop.tf"), first.file("imports.tf"));
    let mut second = first.again(objects("{apiVersion: v1, kind: Namespace, metadata: {name: lab}}"));
    second.press("aw").lacks("Needs a look").press("\n");
    assert!(second.file("shop.tf") == blocks && second.file("imports.tf").starts_with(&imports));
}

#[test]
fn saving_from_files_gives_what_convert_gives_and_goes_on_importing() {
    let by_command = tempfile::tempdir().unwrap();
    landfall("convert --import --exclude secrets -o {}", by_command.path(), SHOP).exits(0);
    let mut first = shop();
    let Origin::Memory { name, objects, .. } = objects(SHOP) else {
        panic!("no files")
    };
    first
        .press("aw\n")
        .again(Origin::Memory {
            name,
            objects,
            adopting: false,
        })
        .press("Aw\n");
    let [mut on_screen, mut converted] = [first.folder.path(), by_command.path()].map(files_in);
    // Only the screen has a selection to record, and it wrote the blocks in two saves.
    assert!(on_screen.remove("landfall.yaml").unwrap().contains("imports: true"));
    assert_eq!(on_screen[".landfall/base.json"], converted[".landfall/base.json"]);
    converted.remove("landfall.yaml");
    assert!(on_screen.keys().eq(converted.keys()));
}

#[test]
fn the_diff_keeps_a_comment_that_a_save_would_keep() {
    let mut screen = shop();
    screen.press(":configmaps\naw\n").shows("Wrote");
    let file = screen.folder.path().join("shop.tf");
    edit(&file, "  data = {", "  # Chosen by design.\n  data = {");
    let mut again = screen.again(objects(&SHOP.replace("size: large", "size: small")));
    let diff = again.resize(120, 50).press(":configmaps\nd").text();
    let changed: Vec<_> = diff
        .lines()
        .filter(|line| line.contains("│-") || line.contains("│+"))
        .collect();
    assert!(changed.iter().any(|line| line.contains("small")), "{diff}");
    assert!(!changed.iter().any(|line| line.contains("Chosen")), "{diff}");
}
