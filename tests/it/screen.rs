//! Browsing, comparing and resolving on the screen.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use insta::assert_snapshot;
use landfall::internals::provider::Form;
use landfall::internals::tui::{Namespace, Origin};
use ratatui::style::Modifier;

use crate::screen_driver::{ESC, Screen, objects, sample};

/// Its own objects, since the sample's times and UIDs change whenever it is made again.
pub const SHOP: &str = r#"
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop, uid: "1", labels: {tier: back}}
spec:
  revisionHistoryLimit: 10
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      hostUsers: false
      containers:
        - {name: cart, image: "cart:1", envFrom: [{configMapRef: {name: settings}}]}
status: {replicas: 1}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: storefront, namespace: shop, uid: "2"}
spec:
  selector: {matchLabels: {app: storefront}}
  template:
    metadata: {labels: {app: storefront}}
    spec:
      containers:
        - {name: web, image: "web:1", env: [{name: API_TOKEN, value: abc123}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop, uid: "3"}
data: {colour: blue, size: large}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kube-root-ca.crt, namespace: shop, uid: "4"}
---
apiVersion: v1
kind: Secret
metadata:
  name: payments
  namespace: bank
  uid: "5"
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"key":"hunter2"}}'
    deployer.example.com/original: '{"data":{"key":"aHVudGVyMg=="}}'
data: {key: aHVudGVyMg==}
"#;

pub fn shop() -> Screen {
    let mut screen = Screen::of(objects(SHOP));
    screen.press("");
    screen
}

/// The text of every selection bar.
fn selected(screen: &Screen) -> String {
    let buffer = screen.buffer();
    buffer
        .content
        .iter()
        .filter(|cell| cell.modifier.contains(Modifier::REVERSED))
        .map(|cell| cell.symbol())
        .collect()
}

fn mouse(kind: MouseEventKind, column: u16, row: u16) -> [Event; 1] {
    [Event::Mouse(MouseEvent {
        kind,
        column,
        row,
        modifiers: KeyModifiers::NONE,
    })]
}

#[test]
fn the_first_view_fits_each_size() {
    let mut screen = shop();
    for (width, height) in [(80, 24), (120, 40), (200, 60)] {
        assert_snapshot!(format!("browse_{width}x{height}"), screen.resize(width, height).text());
    }
}

#[test]
fn a_crowded_header_keeps_the_ends_of_the_context_and_the_namespace() {
    let mut screen = Screen::with(sample(), |launch| {
        launch.namespace = Namespace::Named("shop-checkout-and-payments-staging".into());
        if let Origin::Memory { name, .. } = &mut launch.origin {
            *name = "arn:aws:eks:eu-west-1:111122223333:cluster/prod".into();
        }
    });
    screen
        .press("")
        .resize(200, 24)
        .shows("landfall  arn:aws:eks:eu-west-1:111122223333:cluster/prod / shop-checkout-and");
    screen
        .resize(80, 24)
        .shows(" arn:")
        .shows("/prod / shop-")
        .shows("-staging  0 marked");
}

#[test]
fn every_view_survives_a_terminal_of_any_size() {
    for keys in ["", "\n/a", "d", "r", "aw", "aw\n", "o", "?", ":", "aq", "h", "f"] {
        let mut screen = shop();
        let usual = screen.press(keys).text();
        for (width, height) in [(0, 0), (1, 1), (3, 40), (200, 2), (12, 6), (40, 10)] {
            assert_eq!(screen.resize(width, height).text().lines().count(), usize::from(height));
        }
        assert_eq!(screen.resize(80, 24).text().lines().last(), usual.lines().last());
    }
}

#[test]
fn a_jump_takes_short_names_completes_and_lands_on_the_list() {
    let mut screen = Screen::of(sample());
    screen.press("h:svc\n").shows("┏ Services");
    screen
        .press(":promo\t")
        .shows(":promotions.shop.example.com")
        .press("\n")
        .shows("Promotions (3)");
    screen.press(":deploy/storefront\n").shows("YAML storefront");
    screen.press(":deploy/cache\n").shows("YAML cache").shows("- managed");
    screen.press(":nonsense\n").shows("there is no kind `nonsense`");
    assert_snapshot!(shop().press(":c").text());
}

#[test]
fn ns_switches_the_namespace_and_its_kind_is_still_reachable() {
    let mut screen = Screen::of(sample());
    screen
        .press(" :ns\nware\n")
        .shows("sample / warehouse")
        .shows("Deployments (1)")
        .shows("1 marked");
    screen.press(":namespaces\n").shows("Namespaces (3)");
    screen
        .press(":deploy all\n")
        .shows("all namespaces")
        .shows("● shop      cart");
}

#[test]
fn a_filter_is_literal_then_loose_or_by_label() {
    let mut screen = shop();
    screen.press("/rt\n").shows("Deployments (1) /rt").shows("YAML cart");
    screen
        .press(ESC)
        .press("/stfr\n")
        .shows("Deployments (1)")
        .shows("YAML storefront");
    screen.press(ESC).shows("Deployments (2)").shows("YAML storefront");
    screen.press("/!cart\na").shows("Marked 1 object");
    screen
        .press(ESC)
        .press("/-l tier=back\n")
        .shows("Deployments (1)")
        .shows("YAML cart");
    screen.press(ESC).press("/-l (\n").shows("no label selector");
}

#[test]
fn skipped_objects_are_hidden_and_counted_until_asked_for() {
    let mut screen = shop();
    screen
        .press(":cm\n")
        .shows("1 skipped, . shows them")
        .lacks("kube-root");
    screen.press(".").shows("ConfigMaps (2)").shows("- built-in");
}

#[test]
fn one_key_marks_a_namespace_or_what_an_object_needs() {
    let mut screen = Screen::of(sample());
    screen.resize(200, 60).press(":deploy/checkout\nm");
    for needed in [
        "Secret payments",
        "ServiceAccount checkout",
        "Service checkout",
        "RoleBinding",
        "Role promotion-reader",
    ] {
        screen.shows(needed);
    }
    screen
        .press("u:promotions\nm")
        .shows("CustomResourceDefinition promotions.shop.example.com");
    assert_snapshot!(shop().press("Ao").shows("0 of 4 objects in Terraform").text());
    shop().press("oj\n").shows("files / shop");
}

#[test]
fn the_two_sides_follow_each_other_by_field() {
    let mut screen = shop();
    screen.resize(120, 24).press("\n/image\n").press(ESC);
    assert_eq!(
        selected(&screen).split_whitespace().collect::<Vec<_>>(),
        ["image:", "cart:1", "image", "=", "\"cart:1\""]
    );
    assert_snapshot!(screen.text());
    screen.press("\t/hostusers\n");
    assert_eq!(selected(&screen).matches("hostUsers").count(), 2);
}

#[test]
fn a_field_that_is_not_written_says_why_and_can_be_put_back() {
    let mut screen = shop();
    screen
        .press("\nf/revision\n")
        .shows("‹server default›")
        .shows("enter puts it back");
    screen
        .press("\n")
        .shows("Write the field")
        .shows("revisionHistoryLimit = 10")
        .press("\n")
        .lacks("‹server default›");
    screen.press("iG\n").shows("status cannot be put back");
}

#[test]
fn a_run_of_fields_that_are_not_written_is_folded_and_can_be_searched() {
    let mut screen = shop();
    screen.press("\nfG").shows("‹not written: status›").lacks("replicas: 1");
    screen.press("iG").shows("replicas: 1").press("i").lacks("replicas: 1");
    screen.press("/replicas\n").shows("enter unfolds them").press("\n");
    assert!(selected(&screen).contains("replicas: 1"), "{}", screen.text());
}

#[test]
fn small_panes_open_at_the_content_and_large_ones_at_the_top() {
    let mut screen = Screen::of(sample());
    screen
        .press(":deploy/cart\n")
        .shows("spec:")
        .shows("spec = {")
        .lacks("apiVersion");
    screen.resize(200, 100).shows("apiVersion: apps/v1");
}

#[test]
fn a_reason_and_a_choice_are_wrapped_to_their_end() {
    let mut screen = shop();
    screen
        .resize(60, 24)
        .press("\n/hostUsers\n")
        .shows("kubernetes_manifest is used");
    screen.press("/image\n\n").shows("with this value as its default");
    // The last choice takes two lines, and a click on its second one is for it.
    screen.send(&mouse(MouseEventKind::Down(MouseButton::Left), 9, 10));
    assert!(selected(&screen).contains("as its default"), "{}", screen.text());
    assert!(selected(&screen).contains("manifest, exact"), "{}", screen.text());
}

#[test]
fn an_object_with_no_safe_form_says_that_it_cannot_be_exported() {
    let mut screen = Screen::with(objects(SHOP), |launch| launch.flags.forms = Some(vec![Form::Typed]));
    screen.press("").shows("✗ no safe form").shows("cannot be exported");
    screen.press(" w").shows("no safe form Deployment.apps/shop/cart");
}

#[test]
fn forms_go_round_and_end_where_they_began() {
    let mut screen = shop();
    screen
        .press(":cm\nt")
        .shows("HCL kubernetes_manifest")
        .press("t")
        .shows("HCL kubectl_manifest")
        .shows("third-party");
    assert!(
        screen
            .press("t")
            .shows("HCL kubernetes_config_map_v1")
            .press("q")
            .has_quit()
    );
}

#[test]
fn both_diffs_are_shown_unified_or_side_by_side() {
    let mut screen = shop();
    screen
        .press(":cm\n w\n")
        .press(ESC)
        .press("\n/blue\n\njjj\n")
        .press("-green\n")
        .press("d");
    assert_snapshot!("diff_unified", screen.text());
    assert!(selected(&screen).contains("blue-green"));
    assert_snapshot!("diff_side_by_side", screen.press("s").text());
}

#[test]
fn a_secret_stays_masked_everywhere_until_it_is_revealed() {
    let mut screen = shop();
    screen.resize(200, 60).press(":secrets\n ");
    for keys in [
        "",
        "t",
        "t",
        "d",
        ESC,
        "\n/hunter\n",
        ESC,
        ESC,
        "w",
        "j",
        "j",
        "j",
        "j",
        "j",
        "j",
        "j",
        "j",
        "j",
        ESC,
    ] {
        screen.press(keys).lacks("hunter2").lacks("aHVudGVy");
    }
    screen.press("x").shows("key: hunter2");
    screen
        .type_ahead("x")
        .lacks("hunter2")
        .press("x:cm\n:secrets\n")
        .lacks("hunter2")
        .shows("••••");
    screen.press("w");
    while !screen.text().contains("It holds secret values") {
        screen.press("j");
    }
    screen.press("x").shows("hunter2").type_ahead("j").lacks("hunter2");
}

#[test]
fn findings_are_walked_previewed_answered_undone_and_redone() {
    let mut screen = shop();
    screen.press("ar").shows("API_TOKEN looks like a credential");
    screen
        .press("N")
        .shows("Question 3 of 3")
        .press("n")
        .shows("Question 1 of 3");
    screen.press("\n").lacks("to decide").press("u").shows("1 to decide");
    assert_snapshot!("finding", screen.press("Z").lacks("to decide").text());
    screen.press("jj").shows("- ").shows("alters the object").press("\n");
    assert_snapshot!("restart_for_all", screen.text());
    screen.press("jj\n").shows("Nothing is left to decide");
    screen
        .press("w")
        .shows("restarts  Deployment.apps/shop/cart")
        .press("\n");
    assert!(screen.file("shop.tf").contains("kubernetes_deployment_v1") && !screen.file("shop.tf").contains("abc123"));
    assert!(screen.file("landfall.yaml").contains("hostUsers: drop"));
}

#[test]
fn a_value_is_checked_and_previewed_as_it_is_typed() {
    let mut screen = shop();
    screen
        .press("rj\nx")
        .shows("write a value like false")
        .press("\n")
        .shows("Value: falsex");
    screen.send(&[Event::Key(KeyEvent::new(KeyCode::Char('u'), KeyModifiers::CONTROL))]);
    screen
        .press("true")
        .shows("alters the object")
        .press("\n")
        .shows("cart: Set another value");
    assert!(
        screen
            .press(ESC)
            .press(" w\n")
            .file("landfall.yaml")
            .contains("set: true")
    );
}

#[test]
fn a_label_is_checked_as_it_is_typed() {
    let mut screen = shop();
    screen.press("ae!").shows("a label starts with a letter").press(ESC);
    screen.press("e_v2\n").press("w\n");
    assert!(screen.file("shop.tf").contains("\"deployment_cart_v2\""));
    screen
        .press(ESC)
        .press("t")
        .shows("changed")
        .press("U")
        .lacks("changed");
}

#[test]
fn odd_characters_are_shown_and_keep_the_columns_straight() {
    let yaml = r#"{apiVersion: v1, kind: ConfigMap, metadata: {name: "日本語e\u0301\u202e", namespace: a}, data: {a: "\e[2J\a"}}"#;
    let mut screen = Screen::of(objects(yaml));
    assert!(!screen.press("").text().contains(['\u{1b}', '\u{7}', '\u{202e}']));
    assert_snapshot!(screen.resize(120, 24).text());
}

#[test]
fn the_mouse_selects_and_scrolls_unless_it_is_off() {
    let click = mouse(MouseEventKind::Down(MouseButton::Left), 40, 4);
    let mut screen = shop();
    screen.send(&click).press("").shows("YAML storefront");
    screen
        .shows("selector:")
        .send(&mouse(MouseEventKind::ScrollDown, 10, 16))
        .press("")
        .lacks("selector:");
    screen
        .send(&mouse(MouseEventKind::Down(MouseButton::Left), 5, 5))
        .press("")
        .shows("ConfigMaps (1)");
    Screen::with(objects(SHOP), |launch| launch.no_mouse = true)
        .press("")
        .send(&click)
        .press("")
        .shows("YAML cart");
}

#[test]
fn the_help_lists_the_keys_of_the_view_first() {
    let mut screen = shop();
    assert_snapshot!(screen.press("?").text());
    screen.press("G").shows("Signs").press(ESC).shows("Deployments (2)");
}

#[test]
fn the_caret_moves_in_a_prompt() {
    let home = Event::Key(KeyEvent::new(KeyCode::Home, KeyModifiers::NONE));
    let mut screen = shop();
    screen.press(":maps").send(&[home]).press("config\n").shows("settings");
    screen.lacks("storefront");
}
