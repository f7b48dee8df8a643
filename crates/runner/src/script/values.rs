//! Parsers for the values in a script's lines: numbers, actions, paths and start overrides.

use teeter_core::{Action, InitialState, Input, StartPosition};

use crate::condition::{Token, Tokenizer, parse_number};
use crate::error::{look_up_name, quote_text};

pub(super) type ParseResult<T = ()> = Result<T, String>;

/// Parses an unsigned integer, and accepts `3.0` as `3`. `description` names the expected value in
/// errors.
pub(super) fn parse_integer(tokenizer: &mut Tokenizer, description: &str) -> ParseResult<u64> {
    tokenizer.reject_comma_in_number()?;
    let text = tokenizer.expect_value(description)?;
    let (digits, fraction) = text.split_once('.').unwrap_or((text, ""));
    // Reject `1.000`, which means one thousand in many locales.
    let is_integer = fraction.len() != 3 && fraction.bytes().all(|digit| digit == b'0');
    digits
        .parse()
        .ok()
        .filter(|_| is_integer)
        .ok_or_else(|| format!("expected {description}, found {}", quote_text(text)))
}

/// Looks up an action, and allocates only if `name` is unknown.
fn parse_action(name: &str) -> ParseResult<Action> {
    match Action::ALL.into_iter().find(|action| action.name().eq_ignore_ascii_case(name)) {
        Some(action) => Ok(action),
        None => look_up_name("action", name, Action::ALL.map(|action| (action.name(), action))),
    }
}

/// Parses an action strength from 0 to 1, and returns it in hundredths.
fn parse_strength(tokenizer: &mut Tokenizer) -> ParseResult<u8> {
    let strength = parse_number(tokenizer)?;
    let hundredths = strength * f64::from(Input::FULL);
    let is_integer = (hundredths - hundredths.round()).abs() < 1e-6;
    if is_integer && (0.0..=f64::from(Input::FULL)).contains(&hundredths) {
        Ok(hundredths.round() as u8)
    } else {
        Err(format!("expected a strength from 0 to 1 in steps of 0.01, found {strength:?}"))
    }
}

/// Parses actions with optional strengths, up to the end of the line or the keyword `until`.
pub(super) fn parse_input(tokenizer: &mut Tokenizer) -> ParseResult<Input> {
    let mut input = Input::NONE;
    while tokenizer.peek().is_some() && !tokenizer.clone().accept_operator("until") {
        if tokenizer.accept(",") {
            continue;
        }
        let name = tokenizer.expect_value("an action")?;
        if name.parse::<u64>().is_ok() {
            return Err(format!(
                "expected an action, found the number `{name}`; write a strength with a decimal point and no space (`right=0.5`)"
            ));
        }
        let action = parse_action(name)?;
        if input.is_held(action) {
            return Err(format!("`{}` is listed twice on this line", action.name()));
        }
        let strength = if tokenizer.accept("=") { parse_strength(tokenizer)? } else { Input::FULL };
        input = input.with_strength(action, strength);
    }
    Ok(input)
}

/// Parses `text`, which must contain only actions with optional strengths.
pub(crate) fn parse_actions(text: &str) -> ParseResult<Input> {
    if text.contains('#') {
        return Err("expected an action, found `#`".to_owned());
    }
    let mut tokenizer = Tokenizer::new(text);
    let input = parse_input(&mut tokenizer)?;
    tokenizer.peek().map_or(Ok(input), |_| Err(tokenizer.format_expected_error("an action")))
}

/// Parses a path, which may contain spaces and colons, with or without quotes. Backslashes, which
/// a script written on Windows may have, become slashes.
pub(super) fn parse_path(tokenizer: &mut Tokenizer, description: &str) -> ParseResult<String> {
    let path = match tokenizer.peek() {
        Some(Token::Quoted(_)) | None => tokenizer.expect_value(description)?,
        Some(_) => std::mem::replace(tokenizer, Tokenizer::new("")).get_remaining_text(),
    };
    Ok(path.replace('\\', "/"))
}

/// Parses the arguments of a `start` line. Exactly one field of the result is set.
pub(super) fn parse_start(tokenizer: &mut Tokenizer) -> ParseResult<InitialState> {
    let mut state = InitialState::default();
    if tokenizer.accept("parcels") {
        let count = parse_integer(tokenizer, "an integer number of parcels")?;
        state.parcel_count = Some(usize::try_from(count).unwrap_or(usize::MAX));
    } else if tokenizer.accept("signal") {
        let name = tokenizer.expect_value("a signal name")?.to_lowercase();
        let value = tokenizer.expect_value("`on` or `off`")?;
        state.signals.insert(name, look_up_name("value", value, [("on", true), ("off", false)])?);
    } else {
        let (mut track, mut distance, mut height) = (None, None, None);
        loop {
            if track.is_none() && tokenizer.accept("track") {
                track = Some(tokenizer.expect_value("a track name")?.to_owned());
            } else if distance.is_none() && tokenizer.accept("at") {
                distance = Some(parse_number(tokenizer)?);
            } else if height.is_none() && tokenizer.accept("height") {
                height = Some(parse_number(tokenizer)?);
            } else {
                break;
            }
        }
        let distance = distance.ok_or_else(|| {
            tokenizer.format_expected_error("`at`, `parcels` or `signal`, as in `start at 40`")
        })?;
        state.position = Some(StartPosition { track, distance, height: height.unwrap_or(0.0) });
    }
    Ok(state)
}
