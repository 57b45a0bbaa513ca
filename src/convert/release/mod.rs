//! Turning a Helm release into one `helm_release`.
//!
//! It gets no import block, since an import always plans an upgrade. `landfall adopt` puts it into the state.

mod findings;
mod integers;
mod order;
mod sensitive;
mod values;

use serde_json::Value;

use super::{Context, Conversion, Draft, LeftOut, Resource};
use crate::diagnostic::{ChartSource, Code, Decisions, Omission, Reason};
use crate::hcl::{Expr, Node, Printed, quote};
use crate::helm::Chart;
use crate::object::{FieldPath, Object, ObjectId, Release};
use crate::provider::{Form, HELM_RELEASE, Provider};
use crate::terraform::Address;
pub use order::ReleaseOrder;
use values::Values;

/// The field of the object that stands for a release, at which its chart's source is shown and changed.
pub const CHART_FIELD: &str = "chart";

/// The file of a release's values, from its root module.
pub fn values_path(stem: &str) -> String {
    format!("values/{}.yaml", short(stem))
}

/// The template of its lists that hold a sensitive value.
pub fn template_path(stem: &str) -> String {
    format!("values/{}.template.yaml", short(stem))
}

/// The folder of a release's rebuilt chart, from its root module.
pub fn chart_folder(stem: &str) -> String {
    format!("charts/{}", short(stem))
}

fn short(stem: &str) -> &str {
    stem.strip_prefix("release_").unwrap_or(stem)
}

pub(super) fn draft(object: &Object, context: &Context<'_>, decisions: &Decisions) -> Draft {
    let (id, stem) = (&object.id, &context.label.stem);
    let (decided, study) = (decisions.of(id), context.facts.study(id));
    let chart = study.and_then(|study| study.chart.as_ref().ok());
    let namespace = ObjectId::new("", "Namespace", "", &id.namespace);
    let mut body = vec![
        Node::text("name", &id.name).of("metadata.name".into()),
        Node::new("namespace", Expr::NameOf(namespace.clone())).of("metadata.namespace".into()),
    ];
    let mut values = Values::default();
    if let Some(release) = object.release() {
        values = Values::of(object, release, context, decided);
        body.extend(where_the_chart_is(release, chart, context));
        body.extend(std::mem::take(&mut values.nodes));
        body.extend(as_helm_behaves());
    }

    let mut findings = findings::of(object, context, &values);
    findings
        .iter_mut()
        .for_each(|finding| finding.accepted = decided.accepts(object, finding));
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.level));
    let rules_out = |code| matches!(code, Code::ReleaseUnfit | Code::ChartMissing);
    let is_unsafe = findings
        .iter()
        .any(|finding| rules_out(finding.code) && !(finding.accepted && chart.is_some()));
    let left_out = LeftOut::of(is_unsafe, findings.iter(), context);

    let mut files = values.files;
    let of_chart = chart.iter().flat_map(|chart| &chart.files);
    files.extend(of_chart.map(|(name, text)| (format!("{}/{name}", chart_folder(stem)), text.clone())));
    let is_in_config_maps = object.release().is_some_and(|release| release.is_in_config_maps);
    let provider = if is_in_config_maps {
        Provider::HelmInConfigMaps
    } else {
        Provider::Helm
    };
    let address = Address::labelled(HELM_RELEASE, context.label);
    Draft {
        resources: vec![Resource {
            address: address.clone(),
            provider: is_in_config_maps.then(|| provider.configuration().to_string()),
            body,
            lifecycle: None,
        }],
        named: awaited(id, context).chain([namespace]).collect(),
        comment: None,
        conversion: Conversion {
            address,
            form: Form::Release,
            provider,
            import_id: None,
            stem: stem.clone(),
            hcl: Printed::default(),
            blocks: Vec::new(),
            findings,
            omitted: omitted(object),
            variables: values.variables,
            files,
            left_out,
            changes: Vec::new(),
            restarts: false,
            idle_decisions: values.idle_decisions,
        },
    }
}

/// The releases that install the CRDs of its objects, and those of its own CRDs that may have blocks beside it.
fn awaited(id: &ObjectId, context: &Context<'_>) -> impl Iterator<Item = ObjectId> {
    let facts = context.facts;
    let own_crds = facts.study(id).into_iter().flat_map(|study| &study.crds);
    // An export of one namespace does not see whether a release of another is still needed.
    let awaited_before = context.earlier.into_iter().flat_map(|earlier| &earlier.awaited);
    let unseen = awaited_before.copied().filter(|release| facts.study(release).is_none());
    let releases = facts.release_order.needs_of(id).chain(unseen);
    releases.chain(own_crds.map(|crd| &crd.id)).cloned()
}

fn where_the_chart_is(release: &Release, chart: Option<&Chart>, context: &Context<'_>) -> Vec<Node> {
    let name = Node::text("chart", release.chart.name());
    // A chart's path is from the output folder, which is one level up from any other root.
    let up = if context.root.is_empty() { "" } else { "../" };
    let mut nodes = match chart.map(|chart| &chart.source) {
        Some(ChartSource::Repository(url) | ChartSource::Registry(url)) => vec![Node::text("repository", url), name],
        Some(ChartSource::Package(url)) => vec![Node::text("chart", url)],
        Some(ChartSource::Path(path)) if path.starts_with('/') => vec![Node::text("chart", path)],
        Some(ChartSource::Path(path)) => {
            vec![Node::code(
                "chart",
                in_module(&format!("{up}{}", path.trim_start_matches("./"))),
            )]
        }
        Some(ChartSource::Rebuilt) => vec![Node::code("chart", in_module(&chart_folder(&context.label.stem)))],
        None => vec![name],
    };
    nodes.iter_mut().for_each(|node| node.field = Some(CHART_FIELD.into()));
    let version = chart.map_or(Some(release.chart.version()), |chart| chart.version.as_deref());
    nodes.extend(version.map(|version| Node::text("version", version).of("chart.version".into())));
    nodes
}

/// An expression for a path from the resource's module.
fn in_module(path: &str) -> String {
    format!("\"${{path.module}}/{}", &quote(path)[1..])
}

/// The provider would wait for pods, keep every revision, and keep values that have left the file.
fn as_helm_behaves() -> [Node; 4] {
    [
        Node::code("create_namespace", "true")
            .commented("Any change to this resource or its values is a full helm upgrade."),
        Node::code("reset_values", "true"),
        Node::code("max_history", "10"),
        Node::code("wait", "false"),
    ]
}

fn omitted(object: &Object) -> Vec<Omission> {
    let reasons = [
        ("metadata.annotations", Reason::Bookkeeping),
        ("metadata.labels", Reason::Unsupported),
        ("metadata.ownerReferences", Reason::Bookkeeping),
        ("metadata.resourceVersion", Reason::Bookkeeping),
        ("revision", Reason::Status),
        ("status", Reason::Status),
    ];
    let omissions = reasons.map(|(field, reason)| Omission {
        field: FieldPath::from(field),
        reason,
    });
    omissions
        .into_iter()
        .filter(|omission| omission.field.get(&object.body).is_some())
        .collect()
}

fn value_at<'a>(field: &FieldPath, all: &'a Value) -> &'a Value {
    field.get(all).unwrap_or(&Value::Null)
}
