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

/// Runs each verb on the whole file. Explanations are of its first thousand rows.
pub(super) fn time(
    program: &Path,
    method: &str,
    file: &Path,
    has_update: bool,
) -> Result<Vec<Cost>> {
    let text = fs::read_to_string(file)?;
    paths::write(
        &file.with_file_name("head.csv"),
        text.split_inclusive('\n').take(1001).collect::<String>(),
    )?;
    // A case base would pass over the very file that it was fitted on.
    let last_row = text.trim_end().rfind('\n').map_or(0, |end| end + 1);
    paths::write(&file.with_file_name("more.csv"), &text[..last_row])?;
    drop(text);
    let data = file.file_name().unwrap_or_default().display();
    let (name, options) = method.split_once(' ').unwrap_or((method, ""));
    let mut verbs = vec![
        ("fit", format!("fit {name} {data} {options} -o sweep.model")),
        ("predict", format!("predict sweep.model {data}")),
        ("predict --explain, 1000 rows", "predict sweep.model head.csv --explain".to_owned()),
        ("score", format!("score sweep.model {data}")),
        ("validate", format!("validate {name} {data} {options}")),
        ("report", format!("report sweep.model {data} -o sweep.html")),
    ];
    verbs.extend(has_update.then(|| ("update", "update sweep.model more.csv".to_owned())));
    let run = |(verb, arguments): &(&str, String)| {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(file.with_file_name(""));
        let (seconds, peak_bytes) =
            watch(&mut command).with_context(|| format!("glassbox {arguments}"))?;
        Ok(Cost { feature: format!("`glassbox {verb}`"), seconds, peak_bytes })
    };
    verbs.iter().map(run).collect()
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
