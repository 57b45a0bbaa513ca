//! The syntax of Helm's `--set`, and the values that a `helm_release` gives its chart.

use serde_json::{Value, json};

use crate::compare::has_unknown;
use crate::hcl::{fill_placeholders, placeholder, quote};
use crate::object::{FieldPath, Step, items, read_documents, spelling, text_of};

/// What `--set` would take for syntax in a value, as a regular expression in HCL.
pub const ESCAPED_IN_VALUES: &str = r#""/[\\\\,{]/""#;
/// Helm refuses a higher list index.
const LAST_INDEX: usize = 65536;

/// The place as `--set` names it, such as `annotations.example\.com/note` or `users[0].password`.
pub fn set_name(field: &FieldPath) -> String {
    name_with(field, &mut |index| index.to_string())
}

/// That name as a string of HCL, in which the variable of a loop stands for each position in a list.
pub fn name_template(field: &FieldPath) -> String {
    let mut indexes = Vec::new();
    let name = name_with(field, &mut |_| {
        indexes.push(format!("${{{}}}", index_name(indexes.len())));
        placeholder(indexes.len() - 1).into()
    });
    fill_placeholders(&quote(&name), &indexes)
}

/// The variable of the loop over a list that lies inside this many others.
pub fn index_name(depth: usize) -> String {
    match depth {
        0 => "index".into(),
        _ => format!("index_{}", depth + 1),
    }
}

fn name_with(field: &FieldPath, spell_index: &mut dyn FnMut(usize) -> String) -> String {
    let mut name = String::new();
    for step in field.steps() {
        match step {
            Step::Index(index) => name += &format!("[{}]", spell_index(index)),
            Step::Key(key) | Step::Named(key) => {
                if !name.is_empty() {
                    name.push('.');
                }
                for character in key.chars() {
                    if matches!(character, '\\' | '.' | ',' | '=' | '[') {
                        name.push('\\');
                    }
                    name.push(character);
                }
            }
        }
    }
    name
}

/// The merged values of a resource with these attributes. `None` where only Helm could tell.
pub fn values_of_resource(attributes: &Value) -> Option<Value> {
    let is_unknown = |name: &&str| has_unknown(&attributes[*name]);
    if !attributes["set_wo_revision"].is_null() || ["values", "set", "set_list", "set_sensitive"].iter().any(is_unknown)
    {
        return None;
    }
    let mut values = json!({});
    for text in items(&attributes["values"]) {
        if let Some(document) = read_documents(text.as_str()?).into_iter().next() {
            merge_values(&mut values, document.ok()?.value);
        }
    }
    for list in ["set", "set_list", "set_sensitive"] {
        for entry in items(&attributes[list]) {
            let value = match (&entry["value"], text_of(&entry["type"])) {
                (Value::Array(listed), _) => listed.iter().map(|item| typed(spelling(item))).collect(),
                (value, "" | "auto") => typed(unescaped(value.as_str()?)?),
                (value, "string") => unescaped(value.as_str()?)?.into(),
                _ => return None,
            };
            *place_named(&mut values, entry["name"].as_str()?)? = value;
        }
    }
    Some(values)
}

/// Maps are merged, and anything else is replaced.
pub fn merge_values(earlier: &mut Value, later: Value) {
    match (earlier, later) {
        (Value::Object(map), Value::Object(later)) => {
            for (key, value) in later {
                merge_values(map.entry(key).or_insert(Value::Null), value);
            }
        }
        (earlier, later) => *earlier = later,
    }
}

/// The place that a name leads to, which is made if it is not there.
fn place_named<'a>(mut value: &'a mut Value, name: &str) -> Option<&'a mut Value> {
    for step in steps_of(name)? {
        value = match step {
            Step::Index(index) if index <= LAST_INDEX => {
                if value.is_null() {
                    *value = json!([]);
                }
                let list = value.as_array_mut()?;
                list.resize(list.len().max(index + 1), Value::Null);
                &mut list[index]
            }
            Step::Key(key) if value.is_object() || value.is_null() => &mut value[key],
            _ => return None,
        };
    }
    Some(value)
}

fn steps_of(name: &str) -> Option<Vec<Step>> {
    let (mut steps, mut key, mut characters) = (Vec::new(), String::new(), name.chars());
    loop {
        let next = characters.next();
        if matches!(next, None | Some('.' | '[')) && !key.is_empty() {
            steps.push(Step::Key(std::mem::take(&mut key)));
        }
        match next {
            None => return Some(steps),
            Some('.') => {}
            Some('[') => {
                let digits: String = characters.by_ref().take_while(|character| *character != ']').collect();
                steps.push(Step::Index(digits.parse().ok()?));
            }
            Some('\\') => key.push(characters.next()?),
            Some(',' | '=') => return None,
            Some(character) => key.push(character),
        }
    }
}

/// `None` for a list, and for several assignments in one.
fn unescaped(value: &str) -> Option<String> {
    let (mut text, mut characters) = (String::new(), value.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => text.push(characters.next()?),
            ',' => return None,
            '{' if text.is_empty() => return None,
            _ => text.push(character),
        }
    }
    Some(text)
}

fn typed(text: String) -> Value {
    match (text.to_lowercase().as_str(), text.parse::<i64>()) {
        ("true", _) => true.into(),
        ("false", _) => false.into(),
        ("null", _) => Value::Null,
        (_, Ok(number)) if text == "0" || !text.starts_with('0') => number.into(),
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_leads_back_to_its_place() {
        let field = FieldPath::default().key("a.b,c=d[e\\").index(1).index(0).key("f");
        assert_eq!(set_name(&field), r"a\.b\,c\=d\[e\\[1][0].f");
        assert_eq!(steps_of(&set_name(&field)), Some(field.steps()));
    }

    #[test]
    fn files_and_settings_merge_as_in_helm() {
        let attributes = json!({
            "values": ["a: {b: 1, gone: null, list: [x, y]}", "# nothing", "a: {b: 2}"],
            "set": [{"name": "a.list[1]", "value": "7"}, {"name": "mode", "value": "0644"}],
            "set_sensitive": [{"name": "a.password", "type": "string", "value": r"\{1\,2\\"}],
        });
        let merged = json!({"a": {"b": 2, "gone": null, "list": ["x", 7], "password": r"{1,2\"}, "mode": "0644"});
        assert_eq!(values_of_resource(&attributes), Some(merged));
        assert_eq!(
            values_of_resource(&json!({"set": [{"name": "a", "value": "1,b=2"}]})),
            None
        );
    }
}
