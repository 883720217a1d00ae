//! Timing a model through the `glassbox` command.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::{Cost, Interface};
use crate::bench::cargo;

/// Builds the command beside this program, and gives its path.
pub(super) fn build() -> Result<PathBuf> {
    let mut cargo = cargo();
    cargo.args(["build", "--release", "--package", "glassbox"]);
    ensure!(cargo.status().context("cannot start cargo")?.success(), "cannot build glassbox");
    Ok(std::env::current_exe()?.with_file_name("glassbox"))
}

/// A feature, how the arguments of the defaults that have it begin (none, if every model has it),
/// and its own arguments.
type Verb = (&'static str, &'static [&'static str], &'static str);

const MAP: &str = "spatial --target value";

#[rustfmt::skip]
const VERBS: &[Verb] = &[
    ("fit", &[], "fit METHOD train.csv OPTIONS -o MODEL"),
    ("validate", &[], "validate METHOD new.csv OPTIONS"),
    ("predict", &[], "predict MODEL new.csv"),
    ("predict as Parquet", &[], "predict MODEL new.csv -o answers.parquet"),
    ("predict as JSON", &[], "predict MODEL new.csv --json"),
    ("explain rows", &[], "predict MODEL few.csv --explain"),
    ("explain one row", &[], "explain MODEL few.csv --row 1"),
    ("score", &[], "score MODEL new.csv"),
    ("show", &[], "show MODEL"),
    ("report", &[], "report MODEL new.csv -o page.html"),
    ("predict as GeoJSON", &["spatial"], "predict MODEL new.csv --geojson"),
    ("fit to places alone", &[MAP], "fit METHOD places.csv OPTIONS -o places.model"),
    ("grid", &[MAP], "predict places.model --grid 100 -o grid.asc"),
    ("query", &["bn"], "query MODEL --given n0=0.5 value=1 --target n1"),
    ("sample", &["bn"], "sample MODEL --rows 10000"),
    ("impute", &["bn"], "impute MODEL gaps.csv"),
    ("predict a column", &["bn"], "predict MODEL few.csv --target value"),
    ("update", &["cbr", "stream", "bn"], "update MODEL new.csv"),
    ("forget", &["cbr"], "forget MODEL --id 7"),
];

/// Runs each verb that a method has. `arguments` are the method and its options.
pub(super) fn time(program: &Path, arguments: &str, folder: &Path) -> Result<Vec<Cost>> {
    let (method, options) = arguments.split_once(' ').unwrap_or((arguments, ""));
    let is_default = !options.contains("--variant");
    let has = |(_, starts, _): &&Verb| {
        starts.is_empty() || is_default && starts.iter().any(|start| arguments.starts_with(start))
    };
    let run = |&(feature, _, verb): &Verb| {
        let arguments = (verb.replace("METHOD", method).replace("OPTIONS", options))
            .replace("MODEL", "command.model");
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(folder);
        let (seconds, peak_bytes) =
            watch(&mut command).with_context(|| format!("glassbox {arguments}"))?;
        Ok(Cost { peak_bytes, ..Cost::new(feature, Interface::Command, seconds) })
    };
    if matches!(method, "fcm" | "gmm") {
        return Ok(vec![run(&("fit", &[], "cluster METHOD train.csv OPTIONS"))?]);
    }
    VERBS.iter().filter(has).map(run).collect()
}

/// A command's seconds, and its peak memory as last seen.
fn watch(command: &mut Command) -> Result<(f64, Option<f64>)> {
    let start = Instant::now();
    let child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    let (status, has_ended) = (format!("/proc/{}/status", child.id()), AtomicBool::new(false));
    let peak = || {
        let status = fs::read_to_string(&status).ok()?;
        let kilobytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
        Some(kilobytes.parse::<f64>().ok()? * 1024.0)
    };
    std::thread::scope(|scope| {
        let watcher = scope.spawn(|| {
            let mut last = None;
            while !has_ended.load(Ordering::Relaxed) {
                std::thread::sleep(Duration::from_millis(2));
                last = peak().or(last);
            }
            last
        });
        let output = child.wait_with_output();
        let seconds = start.elapsed().as_secs_f64();
        has_ended.store(true, Ordering::Relaxed);
        let output = output?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok((seconds, watcher.join().ok().flatten()))
    })
}
