//! A host's file in `hooks/`, with its timeouts fitted to the policy.

use std::time::Duration;

use serde_json::Value;

use crate::host::settings::{self, Registration};
use crate::host::{Dialect, Host, Setup};

/// The files give this timeout to each event at which the checks may run.
const WRITTEN_TIMEOUT: Duration = Duration::from_secs(600);
/// Time for us to end the checks and answer before the host cuts us off.
const MARGIN: Duration = Duration::from_secs(60);

pub struct Template {
    pub host: Host,
    pub dialect: &'static Dialect,
    pub setup: &'static Setup,
    pub json: Value,
}

impl Template {
    /// One for each host that we register with.
    pub fn all() -> impl Iterator<Item = Self> {
        Host::ALL.iter().filter_map(|&host| {
            let setup = host.dialect().setup.as_ref()?;
            let json = serde_json::from_str(setup.template).expect("a test loads every template");
            Some(Self { host, dialect: host.dialect(), setup, json })
        })
    }

    pub fn text(&self, deadline: Duration) -> String {
        let entry = |timeout| format!("\"{}\": {timeout}", self.dialect.timeout_key);
        let written = entry(self.long_timeout(WRITTEN_TIMEOUT - MARGIN));
        // A checkout on Windows may have embedded CRLF.
        let text = self.setup.template.replace('\r', "");
        text.replace(&written, &entry(self.long_timeout(deadline)))
    }

    /// Whether the checks may run at this event: a stop, or `/notyet accept --save`.
    pub fn runs_checks_at(&self, event: &str) -> bool {
        event == self.dialect.stop_event || self.dialect.command_event == Some(event)
    }

    /// The timeout for such an event, in the host's unit.
    pub fn long_timeout(&self, deadline: Duration) -> u64 {
        let units = (deadline + MARGIN).as_millis().div_ceil(self.dialect.timeout_unit.as_millis());
        units.try_into().unwrap_or(u64::MAX)
    }

    pub fn registrations(&self) -> Vec<Registration> {
        settings::registrations(self.host, &self.json)
    }

    pub fn events(&self) -> Vec<String> {
        self.registrations().into_iter().map(|it| it.event).collect()
    }

    pub fn init_command(&self) -> String {
        if self.host == Host::CLAUDE {
            return "notyet init".to_owned();
        }
        format!("notyet init --host {}", self.host)
    }
}

#[cfg(test)]
mod tests {
    use super::Template;
    use crate::host::command_line;
    use crate::host::settings::COMMAND_KEYS;

    #[test]
    fn every_template_hears_all_that_its_host_reports_and_suits_powershell() {
        for template in Template::all() {
            let dialect = template.dialect;
            let named = ["SessionStart", dialect.prompt_event, dialect.stop_event];
            for event in named.iter().chain(dialect.tool_events).chain(&dialect.command_event) {
                assert!(template.events().iter().any(|it| it == event), "{event}");
            }
            for entry in template.registrations() {
                assert!(entry.is_complete(template.host), "{entry:?}");
                assert!(command_line::is_stock(entry.handler["command"].as_str().unwrap()));
                let on_windows =
                    COMMAND_KEYS.iter().rev().find_map(|key| entry.handler[key].as_str());
                assert!(!command_line::needs_sh(on_windows.unwrap()), "{entry:?}");
            }
        }
    }
}
