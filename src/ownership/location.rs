//! Which of a state's resources are in this cluster. A state does not say, so its objects are looked for.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::holdings::{Extent, Held, Holding};
use super::states::KnownState;
use crate::object::{Object, ObjectId, Writer, text_of};
use crate::sides::MappedState;
use crate::source::{ClusterMark, Discovery, Source};

/// How many objects of one provider configuration are looked for, at most.
const SAMPLE: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Location {
    Here,
    Elsewhere,
    /// None of its objects proves either.
    Unknown,
}

/// What a look for some objects showed, the weakest first.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Sighting {
    Nothing,
    /// The state has no UID for it, and Terraform has written an object of that name.
    SameName,
    OtherUid,
    SameUid,
}

type Releases = HashMap<ObjectId, Option<Arc<Object>>>;

pub(super) struct Located {
    pub state: KnownState,
    /// By provider configuration.
    pub locations: BTreeMap<Arc<str>, Location>,
    /// The releases whose records could be read. `None` for one that is not installed.
    pub releases: Releases,
}

/// The state of one root of the output folder. It holds secret values.
pub struct OwnState {
    pub root: Arc<str>,
    pub state: Arc<MappedState>,
    /// By provider configuration.
    pub(super) locations: BTreeMap<Arc<str>, Location>,
}

impl OwnState {
    pub(super) fn new(root: Arc<str>, state: Arc<MappedState>) -> Self {
        let locations = BTreeMap::new();
        Self { root, state, locations }
    }

    /// Why the resources of a provider configuration cannot be held against this cluster, if they cannot.
    pub fn doubt_about(&self, provider: &str) -> Option<String> {
        let has_several_clusters = || self.locations.keys().any(|other| alias_of(other) != alias_of(provider));
        let place = match self.locations.get(provider)? {
            Location::Elsewhere => "leads to another cluster, as the UIDs show",
            Location::Unknown if has_several_clusters() => "may lead to another cluster",
            _ => return None,
        };
        let name = provider_name(provider);
        Some(format!("its provider {name} {place}; name that one with --context"))
    }
}

pub(super) struct Locator<'a> {
    pub source: &'a Source,
    pub discovery: &'a Discovery,
    pub cluster: Option<ClusterMark>,
}

impl Locator<'_> {
    pub async fn locate(&self, mut state: KnownState) -> Located {
        for holding in &mut state.holdings.instances {
            holding.held.id = self.discovery.with_settled_namespace(&holding.held.id, "default");
        }
        let releases = self.read_releases(&state).await;
        let mut by_provider: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for holding in &state.holdings.instances {
            by_provider.entry(&holding.provider).or_default().push(holding);
        }
        let mut sightings = BTreeMap::new();
        for (provider, holdings) in &by_provider {
            sightings.insert(*provider, self.look_for(holdings, &releases).await);
        }

        let aliases: HashSet<_> = by_provider.keys().map(|provider| alias_of(provider)).collect();
        let location = |provider: &Arc<str>| {
            let alike = sightings
                .iter()
                .filter(|(other, _)| alias_of(other) == alias_of(provider));
            let of_siblings = alike.map(|(_, sighting)| *sighting).max();
            let holdings = &by_provider[provider];
            match (sightings[provider], of_siblings) {
                (Sighting::SameUid, _) => Location::Here,
                (Sighting::OtherUid, _) | (_, Some(Sighting::OtherUid)) => Location::Elsewhere,
                (_, Some(Sighting::SameUid)) => Location::Here,
                _ if self.is_recorded_here(&state, holdings) => Location::Here,
                (Sighting::SameName, _) if aliases.len() == 1 => Location::Here,
                _ => Location::Unknown,
            }
        };
        let locations = by_provider
            .keys()
            .map(|provider| (Arc::clone(provider), location(provider)))
            .collect();
        Located {
            state,
            locations,
            releases,
        }
    }

    /// Whether Landfall exported these resources from this cluster.
    fn is_recorded_here(&self, state: &KnownState, holdings: &[&Holding]) -> bool {
        let Some(record) = &state.record else { return false };
        let is_recorded = |holding: &&Holding| record.resources.get(&holding.held.id) == Some(&holding.address);
        let clusters = record.cluster.as_ref().zip(self.cluster.as_ref());
        clusters.is_some_and(|(recorded, current)| recorded.is(current)) && holdings.iter().any(is_recorded)
    }

    async fn read_releases(&self, state: &KnownState) -> Releases {
        let mut releases = HashMap::new();
        let all_held = state.holdings.instances.iter().map(|holding| &holding.held);
        for held in all_held.filter(|held| held.extent == Extent::Release) {
            if let Ok(release) = self.source.release(&held.id).await
                && release.as_ref().is_none_or(|it| it.release().is_some())
            {
                releases.insert(held.id.clone(), release);
            }
        }
        releases
    }

    async fn look_for(&self, holdings: &[&Holding], releases: &Releases) -> Sighting {
        let mut sample: Vec<_> = holdings.iter().map(|holding| &holding.held).collect();
        if sample.iter().any(|held| held.uid.is_some()) {
            sample.retain(|held| held.uid.is_some());
        }
        let mut best = Sighting::Nothing;
        for index in (0..sample.len()).step_by(sample.len().div_ceil(SAMPLE).max(1)) {
            best = best.max(self.sight(sample[index], releases).await.unwrap_or(Sighting::Nothing));
            if best == Sighting::SameUid || best == Sighting::SameName {
                break;
            }
        }
        best
    }

    async fn sight(&self, held: &Held, releases: &Releases) -> Option<Sighting> {
        let Held { id, uid, extent } = held;
        let (live_uid, is_terraforms) = if *extent == Extent::Release {
            (releases.get(id)?.as_ref()?.release()?.first_deployed?.to_string(), true)
        } else {
            let object = self
                .source
                .get(self.discovery.kind_of(id)?, &id.namespace, &id.name)
                .await
                .ok()??;
            let is_terraforms = object
                .managers
                .iter()
                .any(|manager| Writer::of(&manager.name) == Writer::Terraform);
            (text_of(&object.metadata()["uid"]).to_owned(), is_terraforms)
        };
        match uid {
            Some(uid) if *uid == live_uid => Some(Sighting::SameUid),
            Some(_) => Some(Sighting::OtherUid),
            None => is_terraforms.then_some(Sighting::SameName),
        }
    }
}

/// The module and the alias of `module.a.provider["source"].b`. Providers that share both mostly share a cluster.
fn alias_of(provider: &str) -> (&str, &str) {
    let (module, rest) = provider.split_once("provider[").unwrap_or(("", provider));
    (module, rest.split_once(']').map_or("", |(_, alias)| alias))
}

/// As a person would write it: `kubernetes.staging`.
pub(super) fn provider_name(provider: &str) -> String {
    let source = provider.split('"').nth(1).unwrap_or(provider);
    let (module, alias) = alias_of(provider);
    format!("{module}{}{alias}", source.rsplit('/').next().unwrap_or_default())
}
