//! Times each shape at two sizes, a factor of ten apart: `cargo bench --bench growth [WORD]`.
//! `FORMAT=html` times that report.

mod shapes;

use std::error::Error;
use std::process::{Command, Stdio};
use std::time::Instant;

use shapes::{Project, Shape};

const SIZES: [usize; 2] = [200, 2000];
const RUNS: usize = 5;

/// On one thread, so that the time stands for the work.
fn least_ms(shape: Shape, size: usize) -> Result<f64, Box<dyn Error>> {
    let (project, folder) = (Project::new(shape, size), tempfile::tempdir()?);
    project.write(folder.path())?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_kubeseer"));
    command
        .current_dir(folder.path())
        .args(["check", "--format", &std::env::var("FORMAT").unwrap_or("concise".into())])
        .args(project.options())
        .env("RAYON_NUM_THREADS", "1");
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut least = f64::INFINITY;
    for _ in 0..RUNS {
        let start = Instant::now();
        if !matches!(command.status()?.code(), Some(0 | 1)) {
            return Err(format!("{size} {} could not be checked", shape.0).into());
        }
        least = least.min(start.elapsed().as_secs_f64() * 1000.0);
    }
    Ok(least)
}

fn main() -> Result<(), Box<dyn Error>> {
    let word = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    println!("{:50} {:>7} ms {:>7} ms {:>7}", "", SIZES[0], SIZES[1], "factor");
    for shape in shapes::all().into_iter().filter(|(name, _)| name.contains(&word)) {
        let (small, large) = (least_ms(shape, SIZES[0])?, least_ms(shape, SIZES[1])?);
        println!("{:50} {small:10.1} {large:10.1} {:7.1}", shape.0, large / small);
    }
    Ok(())
}
