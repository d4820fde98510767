//! `notyet completions`.

use clap::CommandFactory;

use super::{Cli, Exit, say};

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: &Args) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "notyet", &mut script);
    say(String::from_utf8_lossy(&script).trim_end());
    Exit::Passed
}
