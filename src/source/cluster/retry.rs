//! Decides whether a failed request is tried again, and after how long.

use std::time::{Duration, Instant};

use super::ClusterError;

const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// For what is probably broken, such as a dead aggregated API or a wrong address.
const SHORT_PATIENCE: Duration = Duration::from_secs(3);
const SHORT_RETRIES: u32 = 3;
const RESTART_PATIENCE: Duration = Duration::from_secs(30);
const THROTTLED_RETRIES: u32 = 10;
const THROTTLED_PATIENCE: Duration = Duration::from_secs(120);

/// Shared by all requests, so that a lost server is waited for once and not once for each kind.
#[derive(Clone, Copy)]
pub enum Contact {
    Never,
    Answering,
    LostAt(Instant),
}

/// Pauses that double, with jitter so that requests which failed together do not return together.
pub struct Backoff {
    next: Duration,
    longest: Duration,
}

impl Backoff {
    pub fn up_to(longest: Duration) -> Self {
        Self {
            next: FIRST_PAUSE,
            longest,
        }
    }

    pub fn pause(&mut self) -> Duration {
        let pause = self.next;
        self.next = (pause * 2).min(self.longest);
        pause + pause * fastrand::u32(..25) / 100
    }
}

/// One kind of trouble that a request has had.
#[derive(Default)]
struct Trouble {
    since: Option<Instant>,
    count: u32,
}

impl Trouble {
    fn has_come(&self) -> bool {
        self.since.is_some()
    }
}

/// What one request has been through.
pub struct Retries {
    backoff: Backoff,
    broken: Trouble,
    throttled: Trouble,
    outage: Trouble,
    stalled: bool,
}

impl Retries {
    pub fn new() -> Self {
        Self {
            backoff: Backoff::up_to(LONGEST_PAUSE),
            broken: Trouble::default(),
            throttled: Trouble::default(),
            outage: Trouble::default(),
            stalled: false,
        }
    }

    /// The pause before the next try, or none to give up. `sent` is when the failed try began.
    pub fn after(
        &mut self,
        error: &ClusterError,
        sent: Instant,
        retry_after: Option<Duration>,
        contact: Contact,
    ) -> Option<Duration> {
        let pause = retry_after.unwrap_or_default().max(self.backoff.pause());
        let within = |trouble: &mut Trouble, retries: u32, patience: Duration| {
            let since = *trouble.since.get_or_insert(sent);
            trouble.count += 1;
            trouble.count <= retries && since.elapsed().saturating_add(pause) <= patience
        };
        let again = match (error, contact) {
            (ClusterError::Throttled { .. }, _) => within(&mut self.throttled, THROTTLED_RETRIES, THROTTLED_PATIENCE),
            (ClusterError::Unreachable { .. }, Contact::LostAt(lost)) => {
                // Other requests' answers renew `lost`, so this request keeps its own clock too.
                lost.elapsed() < RESTART_PATIENCE && within(&mut self.outage, u32::MAX, RESTART_PATIENCE)
            }
            (ClusterError::Unreachable { .. } | ClusterError::Server { .. }, _) if !self.outage.has_come() => {
                within(&mut self.broken, SHORT_RETRIES, SHORT_PATIENCE)
            }
            // A server that has just started fails and forbids until it has loaded its CRDs and roles.
            (ClusterError::Unreachable { .. } | ClusterError::Server { .. } | ClusterError::Forbidden { .. }, _) => {
                self.outage.has_come() && within(&mut self.broken, SHORT_RETRIES, RESTART_PATIENCE)
            }
            // A pooled connection may have died unnoticed; a fresh one gets one chance.
            (ClusterError::TimedOut { .. }, Contact::Answering | Contact::LostAt(_)) => {
                !std::mem::replace(&mut self.stalled, true)
            }
            _ => false,
        };
        again.then_some(pause)
    }
}
