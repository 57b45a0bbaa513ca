//! Which file of `src` takes a name from which. A name leads to the file that defines it, through any re-export.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

/// By module, such as `select::query`: those that it takes names from.
pub type Imports = BTreeMap<String, BTreeSet<String>>;

/// `files` are by their path in `src`. Comments and unit tests do not count.
pub fn imports_in(files: &BTreeMap<String, String>) -> Imports {
    let pattern = |text| Regex::new(text).expect("a pattern");
    let comment = pattern(r"(?m)^\s*//.*");
    let declaration = pattern(r"(?m)^ *(?:pub\S* )?use ([^;]+);");
    let path_in_code = pattern(r"(?:crate|super)(?:::[a-zA-Z0-9_]+)+");

    let mut modules = Modules::default();
    let mut named = BTreeMap::new();
    for (path, text) in files {
        let Some(module) = module_of(path) else { continue };
        let text = text.split("#[cfg(test)]\nmod tests").next().unwrap_or_default();
        let code = comment.replace_all(text, "");
        let declarations = declaration.captures_iter(&code);
        let used: Vec<_> = declarations.flat_map(|found| without_braces(&found[1])).collect();
        let rest = declaration.replace_all(&code, "");
        let inline = path_in_code.find_iter(&rest).map(|found| found.as_str().to_owned());
        named.insert(module.clone(), inline.chain(used.clone()).collect::<Vec<_>>());
        modules.0.insert(module, used);
    }
    let sources_of = |module: &str, paths: &[String]| {
        let sources = paths.iter().map(|path| modules.defining(module, path));
        sources.filter(|source| source != module).collect()
    };
    named
        .iter()
        .map(|(module, paths)| (module.clone(), sources_of(module, paths)))
        .collect()
}

fn module_of(path: &str) -> Option<String> {
    let name = path.strip_suffix(".rs")?.trim_end_matches("/mod");
    (name != "lib" && name != "main").then(|| name.replace('/', "::"))
}

/// `a::{b, c::{d, e}}` gives `a::b`, `a::c::d` and `a::c::e`.
fn without_braces(tree: &str) -> Vec<String> {
    let (mut paths, mut stems, mut path) = (Vec::new(), Vec::new(), String::new());
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let name = piece.trim_end_matches(['{', '}', ',']).trim();
        path += name;
        if piece.ends_with('{') {
            stems.push(path.clone());
            continue;
        }
        if !name.is_empty() {
            paths.push(path);
        }
        if piece.ends_with('}') {
            stems.pop();
        }
        path = stems.last().cloned().unwrap_or_default();
    }
    paths
}

/// By module, the paths of its `use` declarations.
#[derive(Default)]
struct Modules(BTreeMap<String, Vec<String>>);

impl Modules {
    /// The module in which a path ends. For a name of another crate, that is the last one that it passes.
    fn defining(&self, start: &str, path: &str) -> String {
        let mut module = start.to_owned();
        let without_alias = path.split(' ').next().unwrap_or_default();
        for step in without_alias.split("::") {
            let child = format!("{module}::{step}").trim_start_matches("::").to_owned();
            module = match step {
                "self" => module,
                "crate" => String::new(),
                "super" => module.rsplit_once("::").unwrap_or_default().0.to_owned(),
                _ if self.0.contains_key(&child) => child,
                name => {
                    let origin = self.origin_of(&module, name);
                    return origin.map_or(module.clone(), |origin| self.defining(&module, origin));
                }
            };
        }
        module
    }

    /// The path by which a module has a name that it does not define. `use regex::regex` leads no further.
    fn origin_of(&self, module: &str, name: &str) -> Option<&String> {
        let brings_it = |path: &&String| {
            path.rsplit([':', ' ']).next() == Some(name) && path.split([':', ' ']).next() != Some(name)
        };
        self.0.get(module)?.iter().find(brings_it)
    }
}
