//! Translates window events to egui events.

use std::collections::VecDeque;

use egui::{Event, Modifiers, MouseWheelUnit, PointerButton, Pos2, TouchPhase, vec2};

use crate::input::{Key, Keyboard, MouseButtonId};

#[derive(Default)]
pub(crate) struct UiEventQueue {
    /// Events with positions in pixels, each with the modifiers that were held when it occurred.
    pending_events: VecDeque<(Event, Modifiers)>,
    pointer_position: Pos2,
    /// Whether each `MouseButtonId` is held.
    is_button_down: [bool; 3],
    modifiers: Modifiers,
}

/// Returns whether pasted text may contain `character`.
fn is_insertable(character: char) -> bool {
    !character.is_control() || matches!(character, '\n' | '\t')
}

/// Replaces a press of Ctrl+X, Ctrl+C or Ctrl+V with the event that egui's text fields expect.
pub(super) fn translate_clipboard_shortcut(event: &mut Event) {
    let Event::Key { key, pressed: true, modifiers, .. } = *event else { return };
    *event = match key {
        _ if !modifiers.command => return,
        egui::Key::X => Event::Cut,
        egui::Key::C => Event::Copy,
        egui::Key::V if let Some(mut text) = crate::platform::read_clipboard() => {
            text.retain(is_insertable);
            Event::Paste(text)
        }
        _ => return,
    };
}

impl UiEventQueue {
    fn push(&mut self, event: Event) {
        self.pending_events.push_back((event, self.modifiers));
    }

    /// Queues a press or release of any key, given as `KeyboardLayout::get_shortcut_key` maps it.
    /// `keyboard` must already reflect the event.
    pub fn push_key(&mut self, shortcut_key: Key, pressed: bool, keyboard: &Keyboard) {
        let (shift, ctrl) = (keyboard.is_shift_down(), keyboard.is_command_down());
        let modifiers = Modifiers { shift, ctrl, command: ctrl, ..Modifiers::NONE };
        self.modifiers = modifiers;
        if let Some(key) = egui::Key::from_name(&shortcut_key.get_name()) {
            self.push(Event::Key { key, physical_key: None, pressed, repeat: false, modifiers });
        }
    }

    /// Queues a character from a paste or an input method. Consecutive characters share one event,
    /// which keeps the cost of a long paste linear.
    pub fn push_inserted_text(&mut self, character: char) {
        match self.pending_events.back_mut() {
            _ if !is_insertable(character) => {}
            Some((Event::Paste(text), _)) => text.push(character),
            _ => self.push(Event::Paste(character.into())),
        }
    }

    /// Queues a typed character, unless it is part of a shortcut.
    pub fn push_text(&mut self, character: char) {
        if !character.is_control() && !self.modifiers.ctrl {
            self.push(Event::Text(character.into()));
        }
    }

    pub fn push_pointer_position(&mut self, position: Pos2) {
        if std::mem::replace(&mut self.pointer_position, position) != position {
            self.push(Event::PointerMoved(position));
        }
    }

    /// Queues a press or release of `button`. The release of a button that is not held is ignored.
    pub fn push_button(&mut self, button: MouseButtonId, pressed: bool) {
        if std::mem::replace(&mut self.is_button_down[button as usize], pressed) || pressed {
            let button = match button {
                MouseButtonId::Left => PointerButton::Primary,
                MouseButtonId::Right => PointerButton::Secondary,
                MouseButtonId::Middle => PointerButton::Middle,
            };
            let (pos, modifiers) = (self.pointer_position, self.modifiers);
            self.push(Event::PointerButton { pos, button, pressed, modifiers });
        }
    }

    /// Queues the end of the touch that acts as the pointer. Nothing stays hovered afterward. If
    /// `is_cancelled`, the pointer first leaves the window, so that the release is not a click.
    pub fn push_touch_end(&mut self, is_cancelled: bool) {
        const OUTSIDE_POSITION: Pos2 = Pos2::new(-1000.0, -1000.0);
        if is_cancelled {
            self.push_pointer_position(OUTSIDE_POSITION);
            self.push(Event::PointerGone);
        }
        self.push_button(MouseButtonId::Left, false);
        self.push(Event::PointerGone);
        self.pointer_position = OUTSIDE_POSITION;
    }

    pub fn push_scroll(&mut self, notches: f32) {
        self.push(Event::MouseWheel {
            unit: MouseWheelUnit::Line,
            delta: vec2(0.0, notches),
            phase: TouchPhase::Move,
            source: egui::MouseWheelSource::Unknown,
            modifiers: self.modifiers,
        });
    }

    /// Removes and returns the events for one frame, with positions in points. Egui treats a
    /// frame's events as simultaneous, so each button press or release gets a separate frame. A
    /// drag that occurs within one slow frame is then still recognized as a drag.
    pub fn take_frame_events(&mut self, pixels_per_point: f32) -> (Vec<Event>, Modifiers) {
        let is_button = |(event, _): &(Event, _)| matches!(event, Event::PointerButton { .. });
        let event_count = self
            .pending_events
            .iter()
            .position(is_button)
            .map_or(self.pending_events.len(), |index| index.max(1));
        let modifiers = self
            .pending_events
            .get(event_count.wrapping_sub(1))
            .map_or(self.modifiers, |last_event| last_event.1);
        let mut events: Vec<_> =
            self.pending_events.drain(..event_count).map(|(event, _)| event).collect();
        for event in &mut events {
            if let Event::PointerMoved(pos) | Event::PointerButton { pos, .. } = event {
                *pos = *pos / pixels_per_point;
            }
        }
        (events, modifiers)
    }
}
