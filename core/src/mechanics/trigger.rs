//! Triggers: invisible track ranges that set a signal when they are crossed.

use crate::prelude::*;

/// An invisible stretch that sets a signal when the courier passes over it, at any height.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TriggerConfig {
    /// The signal that the trigger sets.
    signal: SignalOutput,
    /// The value that the signal is set to. The default is true.
    #[schemars(extend("default" = true))]
    set: Option<bool>,
    /// Who activates the trigger. The default is `player`.
    #[schemars(extend("default" = "player"))]
    affects: Option<Affects>,
}

/// Registers the `[[trigger]]` table.
pub fn register(registry: &mut Registry) {
    registry.add_mechanic("trigger", load_trigger);
}

fn load_trigger(
    config: TriggerConfig,
    _: TrackRange,
    context: &mut LoadContext,
) -> Result<Sensor, ValidationError> {
    Ok(Sensor {
        signal: context.signals.add_output("signal", &config.signal.0)?,
        value: config.set.unwrap_or(true),
        affects: config.affects.unwrap_or(Affects::Player),
    })
}

#[cfg(test)]
mod tests {
    use crate::Action::Right;
    use crate::testing::start_flat_level;

    #[test]
    fn signal_keeps_value_from_last_trigger() {
        let mut simulation = start_flat_level(
            "[[trigger]]\nfrom = 2\nto = 2.001\nsignal = 'a'\n[[trigger]]\nfrom = 6\nto = 7\nsignal = 'a'\nset = false",
        );
        for (distance, expected) in [(1.5, false), (4.0, true), (9.0, false)] {
            simulation.hold_until(&[Right], |player| player.at > distance);
            assert_eq!(simulation.trace()["signals"]["a"], expected, "at {distance}");
        }
    }

    #[test]
    fn affects_key_selects_player_watchmen_or_both() {
        for (affects, expected_for_player, expected_for_watchman) in
            [("player", true, false), ("others", false, true), ("both", true, true)]
        {
            let format_trigger_table = |distance: u32, signal: &str| {
                format!(
                    "[[trigger]]\nfrom = {distance}\nto = {distance}.001\nsignal = '{signal}'\naffects = '{affects}'\n"
                )
            };
            // The `[[ghost]]` table defines a watchman, which patrols over the second trigger.
            let mut simulation = start_flat_level(&format!(
                "{}{}[[ghost]]\nfrom = 50\nto = 60",
                format_trigger_table(2, "a"),
                format_trigger_table(52, "b")
            ));
            simulation.hold_actions(120, &[Right]);
            assert_eq!(
                simulation.trace()["signals"],
                serde_json::json!({ "a": expected_for_player, "b": expected_for_watchman })
            );
        }
    }
}
