//! The CRDs that a release installs, from its templates or from a `crds/` folder, and who else uses them.

use crate::object::{Object, ObjectId, Release, items, objects_in};
use crate::schema::Kind;
use crate::source::{Depth, Discovery, Source};

pub struct InstalledCrd {
    pub id: ObjectId,
    pub kind: Kind,
    /// Whether the cluster has an object of that kind which a person made outside any release, in whichever namespace.
    /// Where the kind cannot be listed, it may.
    pub may_have_other_users: bool,
}

impl InstalledCrd {
    /// `of_subcharts` are those that only the chart itself shows, since the record lacks its subcharts.
    pub async fn all_of(
        release: &Release,
        of_subcharts: &[Object],
        source: &Source,
        discovery: &Discovery,
    ) -> Vec<Self> {
        let files = release.chart.files.iter().flatten();
        let in_folder = files.filter(|file| file.name.starts_with("crds/"));
        let in_folder: Vec<_> = in_folder
            .flat_map(|file| objects_in(&file.text().unwrap_or_default()))
            .collect();
        let mut crds: Vec<_> = release.objects().chain(&in_folder).chain(of_subcharts).collect();
        crds.retain(|object| object.id.is_crd());
        crds.sort_by_key(|crd| &crd.id);
        crds.dedup_by_key(|crd| &crd.id);

        let mut installed = Vec::new();
        for crd in crds {
            let kind = Kind::defined_by(crd);
            let objects = match discovery.kind_named(&kind.resource()) {
                Some(served) => source.list(served, None, Depth::Metadata).await.ok(),
                None => Some(Vec::new()),
            };
            let is_a_persons = |object: &Object| {
                object.parent_release().is_none() && items(&object.metadata()["ownerReferences"]).is_empty()
            };
            installed.push(Self {
                id: ObjectId {
                    namespace: String::new(),
                    ..crd.id.clone()
                },
                may_have_other_users: objects.is_none_or(|objects| objects.iter().any(|object| is_a_persons(object))),
                kind,
            });
        }
        installed
    }
}
