//! The on-screen buttons of a touchscreen: their layout, and the actions that fingers hold on them.

use std::collections::BTreeMap;

use egui::{Pos2, Rect, Vec2, vec2};
use teeter_core::Action::{
    Crouch, Down, Interact, Jump, LeanLeft, LeanRight, Left, Right, Run, Up,
};
use teeter_core::{Action, Input};

/// The width and height of a button, in points.
const BUTTON_SIZE: f32 = 54.0;
/// The width that both groups of buttons need side by side, in points. On a narrower screen they
/// are scaled down.
const MIN_SCREEN_WIDTH: f32 = 416.0;
/// The distance from a button within which a new touch still presses it, in points.
const HIT_TOLERANCE: f32 = 16.0;

/// An on-screen button.
pub(crate) struct TouchButton {
    pub label: &'static str,
    /// The actions that the button holds.
    pub actions: &'static [Action],
    /// The offset of the center from a bottom corner of the screen, in points. The corner is the
    /// left one if x is positive, and otherwise the right one.
    offset: Vec2,
    size: f32,
}

/// Creates a button whose center is `y` points above the bottom of the screen. See
/// [`TouchButton::offset`] for `x`.
const fn create_button(
    label: &'static str,
    actions: &'static [Action],
    x: f32,
    y: f32,
) -> TouchButton {
    TouchButton { label, actions, offset: vec2(x, -y), size: BUTTON_SIZE }
}

/// Every button. Each run button also holds the lean action for its direction, because a thumb
/// cannot hold both a lean button and the jump button.
pub(crate) const TOUCH_BUTTONS: [TouchButton; 11] = [
    create_button("◀", &[Left], 93.0, 102.0),
    create_button("▶", &[Right], 147.0, 102.0),
    create_button("▶▶", &[Right, Run, LeanRight], 201.0, 102.0),
    create_button("◀◀", &[Left, Run, LeanLeft], 39.0, 102.0),
    create_button("▲", &[Up], 120.0, 162.0),
    create_button("▼", &[Down], 120.0, 42.0),
    TouchButton { size: 88.0, ..create_button("Jump", &[Jump], -58.0, 64.0) },
    create_button("Use", &[Interact], -138.0, 106.0),
    create_button("Crouch", &[Crouch], -138.0, 42.0),
    create_button("↶", &[LeanLeft], -102.0, 162.0),
    create_button("↷", &[LeanRight], -42.0, 162.0),
];

impl TouchButton {
    /// The size of the area that the buttons cover at a bottom corner of the screen, in points.
    pub const EXTENT: Vec2 = vec2(236.0, 198.0);

    /// Returns the label of the button to press for `action`.
    pub fn find_label(action: Action) -> Option<&'static str> {
        let buttons = TOUCH_BUTTONS.iter().filter(|button| button.actions.contains(&action));
        buttons.min_by_key(|button| button.actions.len()).map(|button| button.label)
    }

    fn is_on_left(&self) -> bool {
        self.offset.x > 0.0
    }

    /// Returns the button's bounds on a screen with the bounds `screen_rect`, in points.
    pub fn get_rect(&self, screen_rect: Rect) -> Rect {
        let scale = (screen_rect.width() / MIN_SCREEN_WIDTH).min(1.0);
        let corner =
            if self.is_on_left() { screen_rect.left_bottom() } else { screen_rect.right_bottom() };
        Rect::from_center_size(corner + self.offset * scale, Vec2::splat(self.size * scale))
    }
}

/// The screen on which the buttons are shown.
#[derive(Clone, Copy)]
pub(crate) struct TouchViewport {
    /// The screen's bounds, in points.
    pub rect: Rect,
    pub pixels_per_point: f32,
}

/// The state of the touchscreen.
#[derive(Default)]
pub(crate) struct TouchControls {
    /// Whether the device is known to have a touchscreen.
    pub is_detected: bool,
    /// The viewport in which the current frame shows the buttons. The active game screen must set
    /// it in every frame that has buttons.
    pub next_viewport: Option<TouchViewport>,
    /// The viewport of the previous frame, which the player sees, or `None` if it had no buttons.
    viewport: Option<TouchViewport>,
    /// The index in `TOUCH_BUTTONS` of the button that each finger holds, by the finger's id.
    button_indices: BTreeMap<u64, usize>,
}

impl TouchControls {
    /// Makes the finger `id` hold the button at `position`, in pixels. Returns `false` if there is
    /// none.
    pub fn press_button(&mut self, id: u64, position: Pos2) -> bool {
        let index = self.find_button(position, HIT_TOLERANCE, |_| true);
        index.map(|index| self.button_indices.insert(id, index)).is_some()
    }

    /// Moves the finger `id` to the button at `position`, in pixels, if that is on the same side of
    /// the screen. A finger that slides off every button keeps holding its last one.
    pub fn move_finger(&mut self, id: u64, position: Pos2) {
        let Some(&index) = self.button_indices.get(&id) else { return };
        let is_on_same_side =
            |button: &TouchButton| button.is_on_left() == TOUCH_BUTTONS[index].is_on_left();
        self.button_indices
            .insert(id, self.find_button(position, 0.0, is_on_same_side).unwrap_or(index));
    }

    pub fn release_finger(&mut self, id: u64) {
        self.button_indices.remove(&id);
    }

    pub fn release_all(&mut self) {
        self.button_indices.clear();
    }

    /// Returns the index of the nearest button that satisfies `filter`, if it is within `tolerance`
    /// points of `position`.
    fn find_button(
        &self,
        position: Pos2,
        tolerance: f32,
        filter: impl Fn(&TouchButton) -> bool,
    ) -> Option<usize> {
        let TouchViewport { rect, pixels_per_point } = self.viewport?;
        let buttons = TOUCH_BUTTONS.iter().enumerate().filter(|(_, button)| filter(button));
        buttons
            .map(|(index, button)| {
                (index, button.get_rect(rect).distance_to_pos(position / pixels_per_point))
            })
            .filter(|&(_, distance)| distance <= tolerance)
            .min_by(|left, right| left.1.total_cmp(&right.1))
            .map(|(index, _)| index)
    }

    pub fn is_button_held(&self, index: usize) -> bool {
        self.viewport.is_some()
            && self.button_indices.values().any(|&held_index| held_index == index)
    }

    /// Returns the held actions. A lean button overrides the lean of a run button.
    pub fn get_input(&self) -> Input {
        let iter_held_actions = || {
            let buttons = TOUCH_BUTTONS.iter().enumerate();
            buttons
                .filter(|&(index, _)| self.is_button_held(index))
                .map(|(_, button)| button.actions)
        };
        let is_lean = |action: &Action| matches!(action, LeanLeft | LeanRight);
        let is_lean_button_held = iter_held_actions().any(|actions| actions.iter().all(is_lean));
        iter_held_actions()
            .flat_map(|actions| {
                let is_overridden = is_lean_button_held && actions.len() > 1;
                actions.iter().copied().filter(move |action| !(is_overridden && is_lean(action)))
            })
            .collect()
    }

    pub fn end_frame(&mut self) {
        self.viewport = self.next_viewport.take();
    }
}
