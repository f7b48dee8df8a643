//! `teeter talk`: plays a Yarn dialogue in the terminal.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use teeter_core::{Choice, DialogueContext, DialogueEvent, DialogueRunner, apply_dialogue_command};
use teeter_runner::{Error, load_dialogue, make_dialogue_error};

use crate::console::{CommandStatus, Console, format_count};

#[derive(Args)]
pub struct TalkArguments {
    /// The Yarn dialogue file
    #[arg(value_name = "F.yarn")]
    path: PathBuf,
    /// The node to start at
    #[arg(long, default_value = "Start")]
    node: String,
    /// The options to select, numbered from 1 [default: read from standard input]
    #[arg(long, value_name = "1,2,1", value_delimiter = ',')]
    choose: Option<Vec<String>>,
    /// Seed for the dialogue's random numbers
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Signals for which `signal("name")` initially returns true
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    signals: Vec<String>,
    /// Initial value of `parcels()`
    #[arg(long, value_name = "N", default_value_t = 0)]
    parcels: u32,
    /// Value of `stamps()`
    #[arg(long, value_name = "N", default_value_t = 0)]
    stamps: u32,
}

pub fn execute(arguments: &TalkArguments, console: &Console) -> Result<CommandStatus, Error> {
    let TalkArguments { path, node, choose, seed, signals, parcels, stamps } = arguments;
    let mut runner = DialogueRunner::new(&load_dialogue(path)?, node, *seed)
        .map_err(|cause| Error::in_file(path.display(), cause))?;
    let signals = signals.iter().map(|name| name.trim().to_lowercase()).collect();
    let mut context = DialogueContext { signals, parcel_count: *parcels, stamp_count: *stamps };
    let answers: Box<dyn Iterator<Item = String>> = match choose {
        Some(answers) => Box::new(answers.iter().cloned()),
        None => Box::new(io::stdin().lines().map_while(Result::ok)),
    };
    let mut answers = answers.filter(|answer| !answer.trim().is_empty());
    let is_interactive = choose.is_none() && io::stdin().is_terminal();
    loop {
        match runner.advance(context.clone()).map_err(|failure| make_dialogue_error([failure]))? {
            DialogueEvent::Line(line) => {
                console.print_result(json!({ "line": line.text }), [line.text])?
            }
            DialogueEvent::Command { text, .. } => {
                apply_dialogue_command(&mut context, &text);
                console.print_result(json!({ "command": text }), [format!("<<{text}>>")])?;
            }
            DialogueEvent::Choices(choices) => {
                print_choices(&choices, console)?;
                runner.choose(loop {
                    let answer = answers.next().ok_or_else(|| {
                        Error::new("the dialogue needs another choice; add an option number to --choose or to standard input")
                    })?;
                    match parse_choice(&choices, answer.trim()) {
                        Err(error) if is_interactive => console.print_errors([error]),
                        result => break result?,
                    }
                });
            }
            DialogueEvent::End => break,
        }
    }
    let unused_answer_count = if choose.is_some() { answers.count() } else { 0 };
    console.print_warnings((unused_answer_count > 0).then(|| {
        format!(
            "the dialogue ended with {} in --choose unused",
            format_count(unused_answer_count, "choice")
        )
    }));
    Ok(CommandStatus::Success)
}

fn print_choices(choices: &[Choice], console: &Console) -> Result<(), Error> {
    let json_choices =
        choices.iter().map(|choice| json!({ "text": choice.text, "enabled": choice.is_enabled }));
    let lines = choices.iter().zip(1..).map(|(choice, number)| {
        format!(
            "  {number}. {}{}",
            choice.text,
            if choice.is_enabled { "" } else { " (unavailable)" }
        )
    });
    console.print_result(json!({ "options": Vec::from_iter(json_choices) }), lines)
}

/// Converts `answer`, an option number counted from 1, to the index of an enabled choice.
fn parse_choice(choices: &[Choice], answer: &str) -> Result<usize, Error> {
    let (count, number) = (choices.len(), answer.parse::<f64>().ok());
    match (0..count).find(|&index| number == Some(index as f64 + 1.0)) {
        Some(index) if choices[index].is_enabled => Ok(index),
        Some(_) => Err(Error::new(format_args!(
            "option {answer} is unavailable, because its condition is false"
        ))),
        None => Err(Error::new(format_args!(
            "expected an option number from 1 to {count}, found `{answer}`"
        ))),
    }
}
