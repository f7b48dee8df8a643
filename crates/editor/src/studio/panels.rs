//! The studio's panels: the piano roll (a grid of inputs by tick), the playback bar, the branch
//! list and the script.

use teeter_core::{Input, TICK_SECONDS, Tick};
use teeter_shell::egui::{
    self, Align, Align2, Button, Color32, FontId, Key, Label, Layout, RichText, ScrollArea, Sense,
    Slider, TextEdit, Ui, vec2,
};
use teeter_shell::theme::{ACCENT, DISABLED, HAZARD, INK, PLAYER_RED, TEAL};

use super::Studio;
use super::commands::{StudioCommand, find_binding};
use super::comparison::{find_finish_tick, format_lead, measure_lead_ticks};
use super::piano_roll::RollContent;
use crate::widgets::{PANEL_TOP, show_button, show_panel};

/// The distance between panels, and between a panel and the window's edge.
const PANEL_SPACING: f32 = 10.0;
/// The size that a panel's frame adds to its width and to its height.
const FRAME_SIZE: f32 = 24.0;
const ROLL_WIDTH: f32 = 344.0;
const SIDE_PANEL_WIDTH: f32 = 270.0;
/// The number of script lines that are shown before the current line, and after it.
const CONTEXT_LINE_COUNT: usize = 3;

/// Shows the button of `command`, and executes the command on a click.
fn show_command_button(studio: &mut Studio, ui: &mut Ui, command: StudioCommand) {
    let binding = find_binding(&command, studio.recording.is_some());
    let tooltip = format!("{} ({})", binding.description, binding.format_shortcut());
    let mut button = Button::new(binding.label).selected(command == StudioCommand::StopRecording);
    if command == StudioCommand::TogglePause {
        let label = if studio.playhead.is_paused { binding.label } else { "Pause" };
        button = Button::new(label).min_size(vec2(58.0, 0.0));
    }
    if ui.add(button).on_hover_text(tooltip).clicked() {
        studio.execute_command(command);
    }
}

fn show_command_buttons<const N: usize>(
    studio: &mut Studio,
    ui: &mut Ui,
    commands: [StudioCommand; N],
) {
    commands.into_iter().for_each(|command| show_command_button(studio, ui, command));
}

pub(super) fn show_toolbar_buttons(studio: &mut Studio, ui: &mut Ui) {
    use StudioCommand::{AdvanceFrame, ShowKeys, ShowSaveAs, StartRecording, StopRecording};
    let record_command = if studio.recording.is_some() { StopRecording } else { StartRecording };
    show_command_buttons(studio, ui, [record_command, AdvanceFrame]);
    ui.separator();
    show_command_buttons(studio, ui, [ShowSaveAs, ShowKeys]);
}

pub(super) fn show_panels(studio: &mut Studio, ui: &Ui) {
    let screen_size = ui.max_rect().size();
    let roll_height = screen_size.y - PANEL_TOP - PANEL_SPACING - FRAME_SIZE;
    show_panel(ui, "roll", (Align2::LEFT_TOP, [PANEL_SPACING, PANEL_TOP]), ROLL_WIDTH, |ui| {
        ui.set_height(roll_height);
        show_roll(studio, ui);
    });
    let playback_bar_width = screen_size.x - ROLL_WIDTH - 2.0 * FRAME_SIZE - 3.0 * PANEL_SPACING;
    show_panel(
        ui,
        "playback bar",
        (Align2::RIGHT_BOTTOM, [-PANEL_SPACING, -PANEL_SPACING]),
        playback_bar_width,
        |ui| show_playback_bar(studio, ui),
    );
    show_panel(
        ui,
        "branches",
        (Align2::RIGHT_TOP, [-PANEL_SPACING, PANEL_TOP]),
        SIDE_PANEL_WIDTH,
        |ui| show_branches(studio, ui),
    );
    if !studio.session.file.is_replay() {
        let left = ROLL_WIDTH + FRAME_SIZE + 2.0 * PANEL_SPACING;
        let width = (playback_bar_width - SIDE_PANEL_WIDTH - FRAME_SIZE - PANEL_SPACING).min(380.0);
        show_panel(ui, "script", (Align2::LEFT_TOP, [left, PANEL_TOP]), width, |ui| {
            show_script(studio, ui)
        });
    }
}

fn show_roll(studio: &mut Studio, ui: &mut Ui) {
    use StudioCommand::{
        Clear, Copy, Cut, Delete, Duplicate, Insert, Paste, PasteInsert, ToggleMark,
    };
    ui.horizontal(|ui| {
        show_command_buttons(studio, ui, [Insert, Duplicate, Delete, Clear, ToggleMark])
    });
    ui.horizontal(|ui| show_command_buttons(studio, ui, [Cut, Copy, Paste, PasteInsert]));
    let content = RollContent {
        timeline: &studio.playhead.timeline,
        current_tick: studio.playhead.tick(),
        selected_ticks: studio.get_selected_ticks(),
        labels: &studio.outline.labels,
        recording_input: studio
            .recording
            .as_ref()
            .map(|_| studio.add_auto_hold_actions(studio.held_input)),
    };
    let footer_height = 48.0;
    if let Some(command) = studio.roll.show(ui, ui.available_height() - footer_height, &content) {
        studio.execute_command(command);
    }
    ui.horizontal(|ui| {
        ui.label("Strength")
            .on_hover_text("The strength that painting gives to moving and leaning");
        ui.spacing_mut().slider_width = 205.0;
        ui.add(Slider::new(&mut studio.roll.brush_strength, 1..=Input::FULL).suffix("%"));
    });
    let hint = match studio.get_selected_ticks() {
        Some(ticks) => {
            format!(
                "Selected ticks: {}, starting at tick {}. Esc deselects",
                ticks.len(),
                ticks.start
            )
        }
        None => "Drag in a column to paint, or over ticks to select".to_owned(),
    };
    ui.label(RichText::new(hint).small().color(INK.gamma_multiply(0.6)));
}

fn show_playback_bar(studio: &mut Studio, ui: &mut Ui) {
    use StudioCommand::{ChangeSpeed, Seek, SkipToEvent, Step, TogglePause, Zoom};
    if let Some(recording) = &studio.recording {
        let end_tick = recording.end_tick.filter(|&end_tick| end_tick > studio.playhead.tick());
        let end_tick_suffix =
            end_tick.map(|end_tick| format!(" until tick {end_tick}")).unwrap_or_default();
        let text = format!(
            "● Recording{end_tick_suffix}. Hold the game's keys, and press V for one tick or Enter for real time. \
             Backspace goes back, and Esc stops"
        );
        ui.label(RichText::new(text).size(13.0).color(PLAYER_RED));
    }
    ui.horizontal(|ui| {
        let (tick, end_tick) = (studio.playhead.tick(), studio.playhead.timeline.get_end_tick());
        ui.label(format!("tick {tick} of {end_tick}"));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let status = RichText::new(format_player_status(studio)).font(FontId::monospace(12.0));
            ui.add(Label::new(status).truncate());
        });
    });
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 36.0), Sense::hover());
    let selection = studio.get_selected_ticks().map(|ticks| ticks.start..=ticks.end);
    if let Some(tick) = studio.timeline_bar.show(ui, rect.shrink(4.0), &studio.playhead, selection)
    {
        studio.execute_command(Seek(tick));
    }
    ui.horizontal(|ui| {
        let commands = [
            Seek(0),
            SkipToEvent(-1),
            Step(-1),
            TogglePause,
            Step(1),
            SkipToEvent(1),
            Seek(Tick::MAX),
        ];
        show_command_buttons(studio, ui, commands);
        show_tick_field(studio, ui);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            show_command_buttons(studio, ui, [Zoom(2.0), Zoom(0.5)]);
            if ui.available_width() > 240.0 {
                ui.label("Zoom");
                ui.separator();
            }
            show_command_button(studio, ui, ChangeSpeed(1));
            ui.add_sized([36.0, 20.0], Label::new(format!("{}×", studio.playhead.get_speed())));
            show_command_button(studio, ui, ChangeSpeed(-1));
        });
    });
}

fn format_player_status(studio: &Studio) -> String {
    if studio.playhead.is_seek_pending() {
        return format!("simulating: tick {}", studio.playhead.timeline.get_last_simulated_tick());
    }
    let (simulation, player) =
        (studio.playhead.simulation(), studio.playhead.simulation().courier());
    format!(
        "at {:.2} m  {:+.2} m/s  {:<8}  parcels {}/{}",
        player.at,
        // Adding 0.0 turns -0 into 0.
        player.velocity.x + 0.0,
        format!("{:?}", player.mode).to_lowercase(),
        player.parcel_count,
        simulation.level().total_parcel_count()
    )
}

/// Shows the "Go to" field, which takes a tick or the name of a label.
fn show_tick_field(studio: &mut Studio, ui: &mut Ui) {
    let id = egui::Id::unique("go to tick");
    if std::mem::take(&mut studio.should_focus_tick_field) {
        ui.memory_mut(|memory| memory.request_focus(id));
    }
    let field =
        TextEdit::singleline(&mut studio.tick_field).id(id).hint_text("Go to").desired_width(62.0);
    if !ui.add(field).on_hover_text("Go to a tick or a mark (G)").lost_focus() {
        return;
    }
    let text = std::mem::take(&mut studio.tick_field);
    let label = studio.outline.labels.iter().find(|label| label.1 == text.trim());
    match text.trim().parse().ok().or(label.map(|label| label.0)) {
        _ if !ui.input(|input| input.key_pressed(Key::Enter)) => {}
        Some(tick) => studio.execute_command(StudioCommand::Seek(tick)),
        None => studio
            .session
            .messages
            .push(format!("Expected a tick or the name of a mark, found `{text}`")),
    }
}

fn show_branches(studio: &mut Studio, ui: &mut Ui) {
    ui.horizontal(|ui| {
        ui.heading("Branches");
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            show_command_button(studio, ui, StudioCommand::AddBranch)
        });
    });
    let (project, mut command) = (studio.session.project(), None);
    // Egui limits a panel to its size in the previous frame, so the list needs an explicit height
    // to grow.
    let list_height = (project.branches.len() as f32 * 28.0 - 5.0).min(140.0);
    ScrollArea::vertical().min_scrolled_height(list_height).max_height(list_height).show(
        ui,
        |ui| {
            for (index, branch) in project.branches.iter().enumerate() {
                let name_size = vec2(SIDE_PANEL_WIDTH - 96.0, ui.spacing().interact_size.y);
                ui.horizontal(|ui| {
                    if index == project.active_index {
                        let mut name = branch.name.clone();
                        let field =
                            TextEdit::singleline(&mut name).char_limit(24).background_color(ACCENT);
                        let field = field.margin(vec2(7.0, 3.0)).hint_text("Name");
                        if ui.add_sized(name_size, field).on_hover_text("Click to rename").changed()
                        {
                            command = Some(StudioCommand::RenameBranch(name));
                        }
                        ui.label(RichText::new("editing").small().color(INK.gamma_multiply(0.6)));
                        return;
                    }
                    let button = Button::new(&branch.name).right_text("").truncate();
                    if ui.add_sized(name_size, button).on_hover_text("Edit this branch").clicked() {
                        command = Some(StudioCommand::ActivateBranch(index));
                    }
                    let is_ghost = project.ghost_index == Some(index);
                    if show_button(
                        ui,
                        "Ghost",
                        "Draw this branch as a ghost, and compare times",
                        is_ghost,
                    ) {
                        command = Some(StudioCommand::SetGhost((!is_ghost).then_some(index)));
                    }
                    if show_button(ui, "×", "Delete this branch", false) {
                        command = Some(StudioCommand::RemoveBranch(index));
                    }
                });
            }
        },
    );
    ui.separator();
    show_times(studio, ui);
    command.into_iter().for_each(|command| studio.execute_command(command));
}

/// Shows when the run finishes, and the time gained on the ghost so far and at the goal.
fn show_times(studio: &mut Studio, ui: &mut Ui) {
    let playhead = &mut studio.playhead;
    let is_fully_simulated = |timeline: &teeter_runner::Timeline| {
        timeline.get_last_simulated_tick() == timeline.get_end_tick()
    };
    let finish_tick = find_finish_tick(&playhead.timeline);
    ui.label(match finish_tick {
        Some(tick) => format!("Finishes on tick {tick} ({:.2} s)", f64::from(tick) * TICK_SECONDS),
        None if is_fully_simulated(&playhead.timeline) => "Does not reach the goal".to_owned(),
        None => "Simulating…".to_owned(),
    });
    let (tick, position) = (playhead.tick(), playhead.simulation().courier().position.as_vec3());
    let is_seek_pending = playhead.is_seek_pending();
    let Some(ghost) = playhead.ghost_timeline_mut() else { return };
    let finish_lead = find_finish_tick(ghost)
        .zip(finish_tick)
        .map(|(ghost_tick, active_tick)| i64::from(ghost_tick) - i64::from(active_tick));
    let current_lead =
        (!is_seek_pending).then(|| measure_lead_ticks(ghost, tick, position)).flatten();
    for (label, lead_ticks) in [("So far", current_lead), ("At the goal", finish_lead)] {
        let color = match lead_ticks {
            Some(1..) => TEAL.lerp_to_gamma(INK, 0.25),
            Some(..=-1) => HAZARD,
            _ => INK,
        };
        let text = lead_ticks.map_or("no comparison".to_owned(), format_lead);
        ui.label(RichText::new(format!("{label}: {text}")).color(color));
    }
}

/// Shows the script around the line of the current tick, and the result of its expectations.
fn show_script(studio: &Studio, ui: &mut Ui) {
    let (lines, span_location) =
        (&studio.outline.lines, studio.outline.find_input_span(studio.playhead.tick()));
    let line_number = span_location.map(|location| location.line_number);
    let line_count = 2 * CONTEXT_LINE_COUNT + 1;
    let first_index = (line_number.unwrap_or(lines.len()).saturating_sub(CONTEXT_LINE_COUNT + 1))
        .min(lines.len().saturating_sub(line_count));
    for (index, line) in lines.iter().enumerate().skip(first_index).take(line_count) {
        let is_current = line_number == Some(index + 1);
        let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 11.0), Sense::hover());
        let rect = rect.expand2(vec2(0.0, 2.5));
        let painter = ui.painter().with_clip_rect(rect);
        painter.rect_filled(rect, 4.0, if is_current { ACCENT } else { Color32::TRANSPARENT });
        let included_location = span_location
            .and_then(|location| location.included_location.as_ref())
            .filter(|_| is_current);
        let suffix =
            included_location.map(|location| format!("  → {location}")).unwrap_or_default();
        let text = format!("{}{suffix}", line.replace('\t', "    "));
        let color = if line.trim_start().starts_with('#') { INK.gamma_multiply(0.6) } else { INK };
        let get_position = |x: f32| rect.left_center() + vec2(x, 0.0);
        let number = (index + 1).to_string();
        painter.text(
            get_position(36.0),
            Align2::RIGHT_CENTER,
            number,
            FontId::monospace(10.0),
            INK.gamma_multiply(0.5),
        );
        painter.text(get_position(50.0), Align2::LEFT_CENTER, text, FontId::monospace(12.0), color);
    }
    let check = studio
        .script_check
        .as_ref()
        .filter(|check| !check.is_pending() && !studio.is_script_check_outdated);
    let (text, color) = match check.map(|check| &check.failures[..]) {
        None => ("Checking the expectations…".to_owned(), DISABLED),
        Some([]) => ("No expectation fails".to_owned(), TEAL.lerp_to_gamma(INK, 0.25)),
        Some(failures) => {
            let path_prefix = format!("{}:", studio.session.file.path().display());
            (
                format!(
                    "{} failed. {:.150}",
                    failures.len(),
                    failures[0].replacen(&path_prefix, "Line ", 1)
                ),
                HAZARD,
            )
        }
    };
    ui.add(Label::new(RichText::new(text).small().color(color)).wrap());
}
