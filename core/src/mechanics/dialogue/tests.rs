//! Tests of conversations and of the characters that take part in them.

use proptest::prelude::*;

use crate::Action::{Down, Interact, Left, Right, Run, Up};
use crate::testing::{assert_near, format_flat_level, make_proptest_config, start_flat_level};
use crate::{Event, Input, Level, LevelError, Setup, Simulation};

/// A character named Mae, within reach of the player's start.
const CHARACTER_TABLE: &str = "[[character]]\nname = 'mae'\nat = 1\nnode = 'Start'\n";

fn parse_level(node_body: &str, tables: &str) -> Result<Level, LevelError> {
    let script = format!("title: Start\n---\n{node_body}\n===\n");
    let text =
        format_flat_level(&format!("[dialogue]\nname = 'script'\nfile = 'a.yarn'\n{tables}"));
    Level::parse_with(&text, move |_| Ok(script.clone()))
}

fn start_with_script(node_body: &str, tables: &str) -> Simulation {
    Simulation::new(
        &parse_level(node_body, tables).unwrap_or_else(|error| panic!("{error}")),
        Setup::default(),
    )
}

impl Simulation {
    /// Presses `action` for one tick, then waits 59 ticks, which is enough to reveal a short line.
    fn press_and_wait(&mut self, action: crate::Action) -> Vec<Event> {
        [self.hold_actions(1, &[action]), self.hold_actions(59, &[])].concat()
    }

    fn get_line_text(&self) -> String {
        self.get_entity_field("script", "line").as_str().unwrap().to_owned()
    }
}

#[test]
fn line_is_revealed_gradually_or_skipped_then_waits_for_input() {
    let mut simulation = start_with_script("Mae: Good evening to you\nMae: Bye", CHARACTER_TABLE);
    assert_eq!(simulation.view().prompts[0].text, "Talk");
    assert_eq!(simulation.hold_actions(6, &[Interact, Right]), [Event::TALK, Event::LINE]);
    let speech = simulation.speech().unwrap();
    assert_eq!(
        (speech.line.unwrap().speaker.unwrap().as_str(), speech.revealed_char_count),
        ("Mae", 5)
    );
    simulation.hold_actions(1, &[]);
    assert!(
        simulation.hold_actions(1, &[Interact]).is_empty()
            && simulation.speech().unwrap().revealed_char_count == 19
    );
    assert!(simulation.hold_actions(600, &[Right]).is_empty() && simulation.courier().at == 0.0);
    assert_eq!(
        (simulation.press_and_wait(Interact), simulation.get_line_text()),
        (vec![Event::LINE], "Mae: Bye".to_owned())
    );
    // An extra press just after the last line does not restart the conversation.
    let events = [1, 0, 1]
        .map(|action_count| simulation.hold_actions(3, &[Interact][..action_count]))
        .concat();
    assert!(events == [Event::FAREWELL] && simulation.speech().is_none());
}

#[test]
fn option_selection_skips_disabled_options_and_wraps() {
    let script = "Which?\n-> A <<if false>>\n-> B\n    Bee\n-> C <<if false>>\n-> D\n    Dee";
    let mut simulation = start_with_script(script, CHARACTER_TABLE);
    simulation.press_and_wait(Interact);
    let mut selected_indices = vec![simulation.speech().unwrap().selected_index];
    for action in [Down, Down, Up] {
        simulation.hold_actions(20, &[action]);
        simulation.hold_actions(1, &[]);
        selected_indices.push(simulation.speech().unwrap().selected_index);
    }
    assert_eq!(
        (selected_indices, simulation.get_line_text()),
        (vec![1, 3, 1, 3], "Which?".to_owned())
    );
    assert_eq!(
        (simulation.press_and_wait(Interact), simulation.get_line_text()),
        (vec![Event::CHOOSE, Event::LINE], "Dee".to_owned())
    );
}

#[test]
fn commands_open_gate_give_parcel_move_camera_and_wait() {
    let script = "<<Open Door>>\n<<give parcel>>\n<<give parcel>>\n<<camera Town gate 12>>\n<<wait 2>>\n{parcels()} {signal(\"door\")}\n<<camera>>\nBye";
    let mut simulation = start_with_script(
        script,
        &format!(
            "{CHARACTER_TABLE}parcels = 1\n[[gate]]\nname = 'town gate'\nat = 90\nopen = 'door'"
        ),
    );
    assert_eq!(
        (simulation.level().total_parcel_count(), simulation.press_and_wait(Interact)),
        (1, vec![Event::TALK, Event::COLLECT])
    );
    let speech = simulation.speech().unwrap();
    assert_eq!((speech.focus.x, speech.view_height, speech.line), (90.0, 12.0, None));
    assert_eq!(simulation.hold_until_event(&[Interact], Event::LINE), 61);
    assert!(
        simulation.get_line_text() == "1 True"
            && simulation.get_entity_field("town gate", "open") == true
    );
    simulation.hold_actions(60, &[]);
    simulation.press_and_wait(Interact);
    assert_eq!(simulation.speech().unwrap().focus.x, 0.5);
}

#[test]
fn variables_persist_between_conversations_and_revert_on_respawn() {
    let script = "<<declare $times = 0>>\n<<set $times += 1>>\n<<give parcel>>\nTime {$times}";
    let mut simulation = start_with_script(script, &format!("{CHARACTER_TABLE}parcels = 2"));
    let read_conversation = |simulation: &mut Simulation| {
        simulation.press_and_wait(Interact);
        let text = simulation.get_line_text();
        simulation.press_and_wait(Interact);
        text
    };
    assert_eq!(
        [read_conversation(&mut simulation), read_conversation(&mut simulation)],
        ["Time 1", "Time 2"]
    );
    assert_eq!(
        simulation.get_entity_field("script", "variables"),
        serde_json::json!({ "times": 2.0 })
    );
    // A manual respawn also works during a conversation.
    simulation.press_and_wait(Interact);
    simulation.hold_until_event(&[Left, Right, Up, Down], Event::RESPAWN);
    assert!(simulation.speech().is_none() && simulation.courier().parcel_count == 0);
    assert_eq!(
        (read_conversation(&mut simulation).as_str(), simulation.courier().parcel_count),
        ("Time 1", 1)
    );
}

#[test]
fn platform_knocks_off_no_parcels_during_conversation() {
    // The platform passes above the player's head, through the stack.
    let tables = format!(
        "[player]\nparcels = 4\n{CHARACTER_TABLE}[[platform]]\nat = 4\noffset = [0, 1.7, 0]\n\
         size = [1, 0.4, 2]\ntravel = {{ points = [[-8, 0, 0]], duration = 4 }}"
    );
    let count_remaining_parcels = |actions: &[crate::Action]| {
        let mut simulation = start_with_script("Halt", &tables);
        simulation.hold_actions(240, actions);
        simulation.courier().parcel_count
    };
    assert!(count_remaining_parcels(&[]) < 4);
    assert_eq!(count_remaining_parcels(&[Interact]), 4);
}

#[test]
fn entering_approach_range_starts_only_first_conversation_and_drops_no_parcels() {
    let tables = "[player]\nparcels = 6\n[[character]]\nat = 6\nnode = 'Start'\napproach = 3";
    let mut simulation = start_with_script("Halt", tables);
    simulation.hold_until_event(&[Right], Event::TALK);
    assert_near(simulation.courier().at, 3.0, 0.1);
    assert!(
        simulation.hold_actions(600, &[Right, Run]).is_empty()
            && simulation.courier().parcel_count == 6
    );
    assert_eq!(simulation.press_and_wait(Interact), [Event::FAREWELL]);
    assert!(!simulation.hold_actions(60, &[Right]).contains(&Event::TALK));
}

#[test]
fn watchmen_do_not_interrupt_conversation() {
    // A `[[ghost]]` table is a watchman.
    let mut simulation = start_with_script(
        "Hm",
        &format!("{CHARACTER_TABLE}[[ghost]]\nfrom = 0\nto = 9\n[player]\nat = 2"),
    );
    assert_eq!(
        [simulation.press_and_wait(Interact), simulation.hold_actions(900, &[])].concat(),
        [Event::TALK, Event::LINE]
    );
}

#[test]
fn runtime_infinite_loop_shows_error_and_play_continues() {
    let mut simulation =
        start_with_script("<<if parcels() == 0>>\n<<jump Start>>\n<<endif>>", CHARACTER_TABLE);
    simulation.hold_actions(1, &[Interact]);
    let failure = simulation.dialogue_failure().unwrap().to_string();
    assert!(failure.starts_with("a.yarn:4: ") && simulation.get_line_text() == failure);
    simulation.hold_actions(1, &[]);
    assert!(
        simulation.dialogue_failure().is_none()
            && simulation.press_and_wait(Interact) == [Event::FAREWELL]
    );
}

#[test]
fn endless_wait_loop_fails_after_one_minute() {
    let mut simulation = start_with_script(
        "<<wait 7>>\n<<if parcels() == 0>>\n<<jump Start>>\n<<endif>>",
        CHARACTER_TABLE,
    );
    assert_eq!(simulation.hold_until_event(&[Interact], Event::LINE), 1 + 8 * 7 * 60);
    assert!(simulation.get_line_text().starts_with("a.yarn:3: "));
}

#[test]
fn checkpoint_activates_during_conversation() {
    let mut simulation = start_with_script(
        "Hm",
        &format!("{CHARACTER_TABLE}[[conveyor]]\nfrom = 0\nto = 9\n[[checkpoint]]\nat = 4"),
    );
    simulation.hold_until_event(&[Interact], Event::CHECKPOINT);
    simulation.hold_until_event(&[Left, Right, Up, Down], Event::RESPAWN);
    assert!(
        simulation.courier().at == 4.0 && simulation.get_entity_field("script", "talking") == false
    );
}

#[test]
fn lint_warns_about_give_command_without_parcels() {
    let has_warning = |tables: &str| {
        parse_level("<<give parcel>>", tables)
            .unwrap()
            .lint_level()
            .iter()
            .any(|warning| warning.message.contains("`parcels`"))
    };
    assert!(has_warning(CHARACTER_TABLE) && !has_warning(&format!("{CHARACTER_TABLE}parcels = 1")));
}

#[test]
fn script_errors_are_reported_as_level_errors() {
    for (node_body, expected_message) in [
        ("<<opne gate>>", "unknown command `opne`; did you mean `open`?"),
        ("<<opne {1}>>", "unknown command"),
        ("<<wait soon>>", "<<wait SECONDS>>"),
        ("<<camera \"mae 5\">>", "unknown entity `mae 5`"),
        ("<<camera may>>", "did you mean `mae`?"),
        ("<<ENDIF>>", "lower case"),
        ("<<jump Start>>", "loops forever"),
        ("<<detour Start>>", "Yarn 3"),
    ] {
        let error = parse_level(&format!("Hi\n{node_body}"), CHARACTER_TABLE).unwrap_err();
        let message = error.0.last().unwrap().to_string();
        assert!(
            message.starts_with("a.yarn:4: ") && message.contains(expected_message),
            "{message}"
        );
    }
    let message =
        parse_level("Hi", &CHARACTER_TABLE.replace("Start", "Stat")).unwrap_err().to_string();
    assert!(message.starts_with("line 10: ") && message.contains("`Start`"), "{message}");
}

#[test]
fn patrol_follows_schedule_and_is_affected_by_zones() {
    let character_table = "[[character]]\nname = 'mae'\nat = 10\nto = 20\nspeed = 2\npause = 1\n";
    for (zone, seconds, expected_distance) in [
        ("", 4, 18.0),
        ("", 8, 16.0),
        ("[[slowdown]]\nfrom = 12\nto = 30", 4, 15.0),
        ("[[blocker]]\nfrom = 14.5\nto = 15", 4, 12.0),
        ("[[kill_zone]]\nfrom = 16\nto = 16.001\naffects = 'others'", 4, 12.0),
        ("[[kill_zone]]\nfrom = 16\nto = 17\naffects = 'player'", 4, 18.0),
    ] {
        let mut simulation = start_flat_level(&format!("{character_table}{zone}"));
        simulation.hold_actions(60 * seconds, &[]);
        assert_near(simulation.get_entity_coordinate("mae", 0), expected_distance, 0.1);
    }
}

#[test]
fn character_walks_onto_pressure_plate_when_its_go_condition_is_true() {
    let mut simulation = start_with_script(
        "<<open asked>>",
        &format!(
            "{CHARACTER_TABLE}to = 4\ngo = 'asked'\n[[plate]]\nfrom = 3\nto = 5\nsignal = 'door'"
        ),
    );
    simulation.hold_actions(300, &[]);
    assert_eq!(simulation.trace()["signals"]["door"], false);
    simulation.press_and_wait(Interact);
    simulation.hold_actions(600, &[]);
    assert_eq!(simulation.trace()["signals"]["door"], true);
    assert_near(simulation.get_entity_coordinate("mae", 0), 4.0, 1e-6);
}

proptest! {
    #![proptest_config(make_proptest_config(8))]

    #[test]
    fn snapshot_during_conversation_restores_exactly_without_repeating_commands(seed: u64, action_indices in prop::collection::vec(0..4_usize, 150)) {
        let script = "<<declare $sum = 0>>\n<<give parcel>>\n{parcels()}\n-> Roll\n    <<set $sum += dice(6)>>\n-> Stay\n{$sum}\n<<if random() < 0.7>>\n<<jump Start>>\n<<endif>>";
        let level = parse_level(script, &format!("{CHARACTER_TABLE}parcels = 12")).unwrap();
        let [mut reference, mut restored] = [(); 2].map(|()| Simulation::new(&level, Setup::from_seed(seed)));
        for action_index in action_indices {
            let input = Input::NONE.with([Interact, Interact, Down, Up][action_index]);
            let snapshot = restored.snapshot();
            restored.press_and_wait(Interact);
            restored.restore(&snapshot);
            for input in [input, Input::NONE, Input::NONE, Input::NONE] {
                prop_assert_eq!(reference.step(input), restored.step(input));
                prop_assert_eq!(reference.checksum(), restored.checksum());
            }
            prop_assert_eq!(reference.speech(), restored.speech());
        }
        prop_assert!(reference.courier().parcel_count > 1);
    }
}

#[test]
fn character_waits_until_its_signal_changes() {
    let character_tables = "[[character]]\nname = 'sent'\nat = 20\nto = 23\ngo = 'asked'\n\
        [[character]]\nname = 'late'\nat = 30\nto = 33\nwhen = 'asked'\npause = 60";
    let mut simulation =
        start_with_script("<<open asked>>", &format!("{CHARACTER_TABLE}{character_tables}"));
    simulation.hold_actions(300, &[]);
    assert_near(simulation.get_entity_coordinate("sent", 0), 20.0, 1e-6);
    simulation.press_and_wait(Interact);
    simulation.hold_actions(600, &[]);
    assert_near(simulation.get_entity_coordinate("sent", 0), 23.0, 1e-6);
    assert_near(simulation.get_entity_coordinate("late", 0), 33.0, 1e-6);
}
