//! Timing a model through the `glassbox` command.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::Cost;
use crate::paths;

/// Builds the command beside this program, and gives its path.
pub(super) fn build() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--package", "glassbox"]).current_dir(paths::root());
    ensure!(cargo.status().context("cannot start cargo")?.success(), "cannot build glassbox");
    Ok(std::env::current_exe()?.with_file_name("glassbox"))
}

/// The verbs of every model. `head.csv` has the first thousand rows of `DATA`.
const VERBS: [&str; 8] = [
    "fit METHOD DATA OPTIONS -o MODEL",
    "predict MODEL DATA",
    "predict MODEL DATA -o answers.parquet",
    "predict MODEL head.csv --explain",
    "explain MODEL DATA --row 1000",
    "score MODEL DATA",
    "validate METHOD DATA OPTIONS",
    "report MODEL DATA -o page.html",
];
/// `gaps.csv` is `head.csv` without a fifth of its cells.
const NETWORK_VERBS: [&str; 4] = [
    "query MODEL --given n0=0.5 value=1 --target n1",
    "sample MODEL --rows 100000",
    "impute MODEL gaps.csv",
    "predict MODEL head.csv --target value",
];

/// Runs each verb that the method has.
pub(super) fn time(
    program: &Path,
    method: &str,
    file: &Path,
    has_update: bool,
) -> Result<Vec<Cost>> {
    write_parts(file)?;
    let data = file.file_name().unwrap_or_default().to_string_lossy();
    let (name, options) = method.split_once(' ').unwrap_or((method, ""));
    let mut verbs = VERBS.to_vec();
    verbs.extend(NETWORK_VERBS.iter().filter(|_| name == "bn"));
    verbs.extend(has_update.then_some("update MODEL more.csv"));
    verbs.extend((name == "cbr").then_some("forget MODEL --id 7"));
    let run = |verb: &str| {
        let arguments = (verb.replace("METHOD", name).replace("OPTIONS", options))
            .replace("DATA", &data)
            .replace("MODEL", "sweep.model");
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(file.with_file_name(""));
        let (seconds, peak_bytes) =
            watch(&mut command).with_context(|| format!("glassbox {arguments}"))?;
        Ok(Cost { feature: format!("`{verb}`"), seconds, peak_bytes })
    };
    verbs.into_iter().map(run).collect()
}

/// Writes the files that the verbs name, beside the whole one.
fn write_parts(file: &Path) -> Result<()> {
    let text = fs::read_to_string(file)?;
    let head = || text.lines().take(1001);
    let blanked = |(row, line): (usize, &str)| {
        let cell = |(column, cell)| if row > 0 && (row + column) % 5 == 0 { "" } else { cell };
        line.split(',').enumerate().map(cell).collect::<Vec<_>>().join(",")
    };
    let gaps: Vec<String> = head().enumerate().map(blanked).collect();
    paths::write(&file.with_file_name("head.csv"), Vec::from_iter(head()).join("\n"))?;
    paths::write(&file.with_file_name("gaps.csv"), gaps.join("\n"))?;
    // A case base would pass over the very file that it was fitted on.
    let last_row = text.trim_end().rfind('\n').map_or(0, |end| end + 1);
    paths::write(&file.with_file_name("more.csv"), &text[..last_row])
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
