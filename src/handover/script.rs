//! The shell script of a hand-over, which needs only kubectl.

use serde_json::Value;

use super::patch::Patch;
use crate::files::shell_word;
use crate::object::{Object, Release, printable};
use crate::schema::Kind;
use crate::source::{Connection, Target};

const HEAD: &str = "\
#!/bin/sh
# Makes Terraform the only owner of what it has adopted. Of an object it changes only metadata.managedFields.
# An object that has changed since Landfall read it is left alone. Running it twice does no harm.
";

const FUNCTION: &str = r#"
# Takes a namespace, an object and the entries to drop, and reads the patch from its input.
hand_over() {
  namespace=$1 object=$2
  shift 2
  name=${namespace:+$namespace/}$object
  if refusal=$(cluster patch --namespace="$namespace" "$object" --type=json --patch-file=/dev/stdin 2>&1); then
    printf 'handed over %s\n' "$name"
    return
  fi
  format='{range .metadata.managedFields[*]}<{.manager} {.operation} {.subresource}>{end}'
  entries=$(cluster get --namespace="$namespace" "$object" --output="jsonpath=$format" </dev/null) || entries=$*
  # An empty entry, for a patch that drops none, is always found.
  for entry in "${1-}" "$@"; do
    case $entries in *"$entry"*)
      printf 'left alone %s: %s\n' "$name" "$refusal" >&2
      failed=true
      return
    esac
  done
  printf 'already handed over %s\n' "$name"
}

failed=false
"#;

const TAIL: &str = r#"
if $failed; then
  echo 'Some objects changed meanwhile, or may not be patched. Run landfall handover again.' >&2
  exit 1
fi
"#;

const CHECK_FUNCTION: &str = r#"
# Takes a kind, a namespace, a selector and a reason. Ends the script if Helm has a record that fits.
require_no_records() {
  left=$(cluster get "$1" --namespace="$2" --selector="$3" --output=name </dev/null) || exit 1
  if [ -n "$left" ]; then
    printf '%s. No object was handed over; run landfall handover again.\n' "$4" >&2
    exit 1
  fi
}
"#;

const DISSOLVED: &str = "
# Terraform holds every object of this release. Without its records, Helm can no longer change or delete them.
";

pub struct Script {
    /// The flags that lead kubectl to the cluster that was read.
    connection: Vec<String>,
    calls: Vec<String>,
    /// They come first, since an object is Helm's for as long as a record lists it.
    deletions: Vec<String>,
}

impl Script {
    pub fn new(target: &Target, connection: &Connection) -> Self {
        let kubeconfig = target
            .kubeconfig_paths
            .first()
            .filter(|_| connection.kubeconfig.is_some());
        // Inside a cluster there is no kubeconfig, and so no context.
        let context = (!target.kubeconfig_paths.is_empty()).then_some(&target.context);

        let resolved = Connection {
            kubeconfig: kubeconfig.cloned(),
            context: context.cloned(),
            ..connection.clone()
        };
        let spelt = |(name, value): (&str, String)| format!("{name}={}", shell_word(&value));
        Self {
            connection: resolved.flags().into_iter().map(spelt).collect(),
            calls: Vec::new(),
            deletions: Vec::new(),
        }
    }

    pub fn add(&mut self, kind: &Kind, object: &Object, patch: &Patch<'_>) {
        let mut words = vec![
            object.id.namespace.clone(),
            format!("{}/{}", kind.resource(), object.id.name),
        ];
        words.extend(
            patch
                .dropped
                .iter()
                .map(|it| format!("<{} {} {}>", it.name, it.operation(), it.subresource)),
        );
        let words: Vec<_> = words.iter().map(|word| shell_word(&printable(word))).collect();
        // JSON on one line never holds the end marker on a line of its own.
        let operations = Value::from(patch.operations.clone());
        self.calls.push(format!(
            "\nhand_over {} <<'PATCH'\n{operations}\nPATCH\n",
            words.join(" ")
        ));
    }

    /// If a revision is made meanwhile, all records stay.
    pub fn delete_records(&mut self, release: &Release) {
        let kind = if release.is_in_config_maps {
            "configmap"
        } else {
            "secret"
        };
        let (id, revision) = (&release.id, release.revision);
        let word = |text: &str| shell_word(&printable(text));
        let (namespace, all) = (word(&id.namespace), format!("owner=helm,name={}", id.name));
        let require_none = |selector: &str, because: &str| {
            let reason = format!(
                "Helm still has records of {}/{}, since {because}",
                id.namespace, id.name
            );
            format!(
                "require_no_records {kind} {namespace} {} {}\n",
                word(selector),
                word(&reason)
            )
        };
        let known = word(&format!("{all},version<{}", revision.saturating_add(1)));
        self.deletions.extend([
            DISSOLVED.to_owned(),
            require_none(&format!("{all},version>{revision}"), "it was upgraded meanwhile"),
            format!("cluster delete {kind} -n {namespace} -l {known} </dev/null || exit 1\n"),
            // kubectl also exits 0 where it asks first, and gets no answer.
            require_none(&all, "kubectl did not delete them, as when a kuberc makes it ask"),
        ]);
    }

    /// The number of objects that it hands over.
    pub fn object_count(&self) -> usize {
        self.calls.len()
    }

    pub fn finish(self) -> String {
        let cluster = format!("\ncluster() {{ kubectl {} \"$@\"; }}\n", self.connection.join(" "));
        [
            HEAD,
            &cluster,
            FUNCTION,
            if self.deletions.is_empty() { "" } else { CHECK_FUNCTION },
            &self.deletions.concat(),
            &self.calls.concat(),
            TAIL,
        ]
        .concat()
    }
}
