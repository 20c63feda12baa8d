//! When to try again, by the rules of the vendors' SDKs.

use reqwest::header::HeaderMap;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, SystemTime};

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
const LONGEST_REQUESTED_WAIT: Duration = Duration::from_secs(120);

/// How long to wait after an error reply, or `None` to give up.
pub(crate) fn after_status(status: u16, headers: &HeaderMap, retries_made: u32) -> Option<Duration> {
    let worth_it = match header(headers, "x-should-retry") {
        Some("true") => true,
        Some("false") => false,
        _ => matches!(status, 408 | 409 | 429 | 500..),
    };
    let wait = requested_wait(headers).unwrap_or_else(|| backoff(retries_made));
    (worth_it && wait <= LONGEST_REQUESTED_WAIT).then_some(wait)
}

/// Doubles each time, less up to a quarter so that backends do not retry in step.
pub(crate) fn backoff(retries_made: u32) -> Duration {
    let jitter = RandomState::new().hash_one(()) as f64 / u64::MAX as f64;
    (FIRST_BACKOFF * (1 << retries_made.min(8))).min(LONGEST_BACKOFF).mul_f64(1.0 - jitter / 4.0)
}

fn requested_wait(headers: &HeaderMap) -> Option<Duration> {
    let number = |name| header(headers, name)?.parse::<f64>().ok();
    match number("retry-after-ms").map(|ms| ms / 1000.0).or_else(|| number("retry-after")) {
        Some(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        None => {
            let date = httpdate::parse_http_date(header(headers, "retry-after")?).ok()?;
            date.duration_since(SystemTime::now()).ok()
        }
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(status: u16, headers: &[(&'static str, &str)]) -> Option<f64> {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        after_status(status, &headers.collect(), 0).map(|wait| wait.as_secs_f64())
    }

    #[test]
    fn only_passing_failures_are_retried() {
        for status in [408, 409, 429, 500, 503, 529] {
            assert!((0.375..=0.5).contains(&wait(status, &[]).unwrap()));
        }
        assert_eq!(wait(400, &[]), None);
        assert_eq!(wait(500, &[("x-should-retry", "false")]), None);
        assert!(wait(400, &[("x-should-retry", "true")]).is_some());
        assert!(backoff(u32::MAX) <= LONGEST_BACKOFF);
    }

    #[test]
    fn the_server_sets_the_wait() {
        assert_eq!(wait(429, &[("retry-after", "1.5")]), Some(1.5));
        assert_eq!(wait(429, &[("retry-after", "9"), ("retry-after-ms", "250")]), Some(0.25));
        assert_eq!(wait(429, &[("retry-after", "121")]), None);
        let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(100));
        assert!((60.0..=100.0).contains(&wait(429, &[("retry-after", &date)]).unwrap()));
        for nonsense in ["-1", "NaN", "inf", "soon"] {
            assert!(wait(429, &[("retry-after", nonsense)]).unwrap() <= 0.5);
        }
    }
}
