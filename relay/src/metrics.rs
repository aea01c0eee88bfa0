//! What a relay counts. No metric names a board, a member or a device.

use hush_proto::wire::{Refusal, Request, Response};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::Error;
use crate::boards::Boards;

pub(crate) struct Metrics {
    registry: Registry,
    pub connections: Gauge,
    pub turned_away: Counter,
    pub records: Counter,
    pub commits: Histogram,
    boards: Gauge,
    requests: Family<[(&'static str, &'static str); 1], Counter>,
    refusals: Family<[(&'static str, String); 1], Counter>,
    errors: Counter,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut registry = Registry::with_prefix("hush");
        fn add<M: prometheus_client::registry::Metric + Clone>(
            registry: &mut Registry,
            name: &str,
            help: &str,
            metric: M,
        ) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        Self {
            connections: add(&mut registry, "connections", "Open connections", Gauge::default()),
            turned_away: add(&mut registry, "turned_away", "Connections refused for the limit", Counter::default()),
            records: add(&mut registry, "records", "Records acknowledged", Counter::default()),
            commits: add(
                &mut registry,
                "commit_seconds",
                "Time to commit a group of writes",
                Histogram::new(exponential_buckets(0.00025, 2.0, 14)),
            ),
            boards: add(&mut registry, "boards_loaded", "Boards in memory", Gauge::default()),
            requests: add(&mut registry, "requests", "Requests", Family::default()),
            refusals: add(&mut registry, "refusals", "Requests refused", Family::default()),
            errors: add(&mut registry, "errors", "Failures of the store or the file store", Counter::default()),
            registry,
        }
    }
}

impl Metrics {
    pub fn count_request(&self, request: &Request) {
        self.requests.get_or_create(&[("kind", request.name())]).inc();
    }

    pub fn count_response(&self, response: &Response) {
        let (Response::Refused(refusal) | Response::Appended { verdict: Err(refusal), .. }) = response else { return };
        let reason = if let Refusal::Broken(_) = refusal { "Broken".into() } else { format!("{refusal:?}") };
        self.refusals.get_or_create(&[("reason", reason)]).inc();
    }

    /// Counts and logs a failure of the relay's own.
    pub fn fail(&self, error: &Error, what: &'static str) {
        if !matches!(error, Error::Stopping) {
            self.errors.inc();
            tracing::error!(%error, "{what}");
        }
    }

    pub fn render(&self, boards: &Boards) -> String {
        let mut text = String::new();
        self.boards.set(boards.count() as i64);
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("a string takes all");
        text
    }
}
