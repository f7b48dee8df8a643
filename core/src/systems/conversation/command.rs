//! The commands through which a dialogue script acts on the level.

use teeter_dialogue::DialogueContext;

use crate::diagnostic::format_unknown_name;
use crate::signals::is_signal_name;
use crate::time::{Tick, seconds_to_ticks};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Command {
    /// Sets the named signal to on or off.
    SetSignal(String, bool),
    GiveParcel,
    /// Points the camera. The fields are the name of the entity to frame (by default, the player
    /// and the speaker), and the view's height in meters.
    Camera(Option<String>, Option<f32>),
    Wait(Tick),
}

/// The name and usage string of each command.
const USAGES: [(&str, &str); 5] = [
    ("open", "<<open SIGNAL>>"),
    ("close", "<<close SIGNAL>>"),
    ("give", "<<give parcel>>"),
    ("camera", "<<camera>>, <<camera NAME>> or <<camera NAME HEIGHT>>, with HEIGHT from 4 to 40"),
    ("wait", "<<wait SECONDS>>, with SECONDS from 0 to 60"),
];

/// Returns the usage string of the command that `text` starts with.
pub(crate) fn get_usage(text: &str) -> Result<&'static str, String> {
    let name = text.split_whitespace().next().unwrap_or_default().to_lowercase();
    let entry = USAGES.iter().find(|(command_name, _)| *command_name == name);
    entry.map(|entry| entry.1).ok_or_else(|| match name.as_str() {
        "if" | "elseif" | "else" | "endif" | "set" | "declare" | "jump" | "stop" | "call" => {
            format!("invalid `{name}` statement; write it in lower case, with all its arguments")
        }
        _ => format_unknown_name("command", &name, &USAGES.map(|entry| entry.0)),
    })
}

impl Command {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (usage, text) = (get_usage(text)?, text.to_lowercase());
        // Quoted text is a single argument.
        let words = text.split('"').zip([false, true].into_iter().cycle()).flat_map(
            |(fragment, is_quoted)| {
                if is_quoted { vec![fragment] } else { fragment.split_whitespace().collect() }
            },
        );
        let parse_in_range = |word: &str, [min, max]: [f64; 2]| {
            word.parse().ok().filter(|value| (min..=max).contains(value))
        };
        let command = match &words.collect::<Vec<_>>()[..] {
            [verb @ ("open" | "close"), signal] if is_signal_name(signal) => {
                Some(Self::SetSignal((*signal).to_owned(), *verb == "open"))
            }
            ["give", "parcel"] => Some(Self::GiveParcel),
            ["wait", seconds] => {
                parse_in_range(seconds, [0.0, 60.0]).map(seconds_to_ticks).map(Self::Wait)
            }
            ["camera"] => Some(Self::Camera(None, None)),
            ["camera", name @ .., height] if !name.is_empty() && height.parse::<f64>().is_ok() => {
                parse_in_range(height, [4.0, 40.0])
                    .map(|height| Self::Camera(Some(name.join(" ")), Some(height as f32)))
            }
            ["camera", name @ ..] => Some(Self::Camera(Some(name.join(" ")), None)),
            _ => None,
        };
        command.ok_or_else(|| format!("invalid command `<<{text}>>`; expected {usage}"))
    }
}

/// Applies the effect of `command` to the signals and parcels of `context`, for a script that runs
/// without a level.
pub fn apply_dialogue_command(context: &mut DialogueContext, command: &str) {
    match Command::parse(command) {
        Ok(Command::SetSignal(signal, is_on)) => {
            context.signals.retain(|name| *name != signal);
            context.signals.extend(is_on.then_some(signal));
        }
        Ok(Command::GiveParcel) => context.parcel_count = context.parcel_count.saturating_add(1),
        _ => {}
    }
}
