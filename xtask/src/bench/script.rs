//! Running the Python scripts in `xtask/peers/`.

use std::env;
use std::ffi::OsStr;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Measurement;
use crate::paths;

/// A call of a peer script, by `$GLASSBOX_PYTHON` or else `python3`.
#[derive(Debug)]
#[must_use]
pub struct Script(Command);

impl Script {
    /// A call of `xtask/peers/NAME.py`.
    pub fn new(name: &str) -> Self {
        let mut command = Command::new(env::var_os("GLASSBOX_PYTHON").unwrap_or("python3".into()));
        command.arg(paths::root().join(format!("xtask/peers/{name}.py"))).stderr(Stdio::inherit());
        Self(command)
    }

    /// Adds plain arguments, such as `["fcm"]` or `["--peers", "sklearn", "ckdtree"]`.
    pub fn args(mut self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.0.args(arguments);
        self
    }

    /// Adds `--NAME VALUE`.
    pub fn option(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.arg(format!("--{name}")).arg(value);
        self
    }

    /// Sets an environment variable for the script.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.0.env(name, value);
        self
    }

    /// Runs the script. A peer that fails is named on standard error and left out.
    pub fn run(mut self) -> Result<Vec<PeerResult>> {
        const HELP: &str = "xtask/peers/README.md says how to install the peers";
        let python = self.0.get_program().display().to_string();
        let output = self.0.output().with_context(|| format!("cannot start {python}; {HELP}"))?;
        ensure!(output.status.success(), "{:?} failed; {HELP}", self.0);
        parse(&output.stdout)
    }
}

fn parse(lines: &[u8]) -> Result<Vec<PeerResult>> {
    let mut results = Vec::new();
    for result in serde_json::Deserializer::from_slice(lines).into_iter::<PeerResult>() {
        let result = result.context("the script printed something other than a peer's result")?;
        match result.fields.get("error") {
            Some(error) => eprintln!("warning: the peer {} failed: {error}", result.name),
            None => results.push(result),
        }
    }
    ensure!(!results.is_empty(), "no peer gave a result");
    Ok(results)
}

/// The line that a script printed for one peer.
#[derive(Clone, Debug, Deserialize)]
pub struct PeerResult {
    /// The peer's name.
    #[serde(rename = "peer")]
    pub name: String,
    #[serde(flatten)]
    fields: Map<String, Value>,
}

impl PeerResult {
    /// The number in a field; NaN if the script gave `null`, as it does where none applies.
    pub fn number(&self, field: &str) -> Result<f64> {
        match self.fields.get(field) {
            Some(Value::Null) => Some(f64::NAN),
            value => value.and_then(Value::as_f64),
        }
        .with_context(|| format!("the peer {} gave no number for `{field}`", self.name))
    }

    /// The peer's measurement, from the fields that hold its quality and its time in seconds.
    pub fn measurement(&self, quality: &str, seconds: &str) -> Result<Measurement> {
        Ok(Measurement::new(&self.name, self.number(quality)?, self.number(seconds)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failed_peers_are_left_out() {
        let failed = r#"{"peer": "a", "error": "not installed"}"#;
        let lines = format!("{failed}\n{}\n", r#"{"peer": "b", "fit_s": 2, "auc": null}"#);
        let results = parse(lines.as_bytes()).unwrap();
        assert_eq!((results.len(), results[0].number("fit_s").unwrap()), (1, 2.0));
        assert!(results[0].number("auc").unwrap().is_nan());
        assert!(results[0].number("absent").is_err());
        assert!(parse(failed.as_bytes()).is_err() && parse(b"Traceback").is_err());
    }
}
