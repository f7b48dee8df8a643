//! The player's input for one tick.

use serde::{Deserialize, Serialize};

/// A logical button or stick direction, independent of the input device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    /// Moves toward the track's start.
    Left,
    /// Moves toward the track's end.
    Right,
    /// Crosses a link to the track that is farther from the camera.
    Up,
    /// Crosses a link to the track that is nearer to the camera.
    Down,
    /// Runs instead of walking.
    Run,
    /// Jumps. Holding it longer jumps higher.
    Jump,
    /// Crouches, which makes the player shorter and slower.
    Crouch,
    /// Uses the nearest interactive entity.
    Interact,
    /// Tilts the parcel stack toward the track's start.
    LeanLeft,
    /// Tilts the parcel stack toward the track's end.
    LeanRight,
}

impl Action {
    /// Every action, in the order of [`Input::strengths`].
    pub const ALL: [Self; 10] = [
        Self::Left,
        Self::Right,
        Self::Up,
        Self::Down,
        Self::Run,
        Self::Jump,
        Self::Crouch,
        Self::Interact,
        Self::LeanLeft,
        Self::LeanRight,
    ];

    /// Returns the name used in input scripts.
    pub fn name(self) -> &'static str {
        match self {
            Self::Left => "left",
            Self::Right => "right",
            Self::Up => "up",
            Self::Down => "down",
            Self::Run => "run",
            Self::Jump => "jump",
            Self::Crouch => "crouch",
            Self::Interact => "interact",
            Self::LeanLeft => "lean_left",
            Self::LeanRight => "lean_right",
        }
    }
}

/// The strength of each action, as an integer percentage so that scripts and replays store it
/// exactly.
///
/// Movement and leaning are analog. The other actions are held at any strength above zero.
///
/// ```
/// # use teeter_core::{Action, Input};
/// let input = Input::NONE.with(Action::Jump).with_strength(Action::Right, 50);
/// let strengths = [Action::Jump, Action::Right, Action::Run].map(|action| input.get_strength(action));
/// assert_eq!(strengths, [100, 50, 0]);
/// ```
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(try_from = "[u8; 10]")]
pub struct Input([u8; 10]);

impl TryFrom<[u8; 10]> for Input {
    type Error = String;

    fn try_from(strengths: [u8; 10]) -> Result<Self, String> {
        Self::from_strengths(strengths)
            .ok_or_else(|| format!("input strengths must be at most 100, got {strengths:?}"))
    }
}

impl Input {
    /// The input with no action held.
    pub const NONE: Self = Self([0; 10]);
    /// The maximum strength: that of a pressed key or a fully deflected stick.
    pub const FULL: u8 = 100;

    /// Creates an input from `strengths`, in the order of [`Action::ALL`]. Returns `None` if any is
    /// above [`Self::FULL`].
    pub fn from_strengths(strengths: [u8; 10]) -> Option<Self> {
        strengths.iter().all(|&strength| strength <= Self::FULL).then_some(Self(strengths))
    }

    /// Returns the strengths, in the order of [`Action::ALL`].
    pub fn strengths(self) -> [u8; 10] {
        self.0
    }

    /// Returns a copy with `action` at full strength.
    #[must_use]
    pub const fn with(self, action: Action) -> Self {
        self.with_strength(action, Self::FULL)
    }

    /// Returns a copy with `action` at `strength`, clamped to [`Self::FULL`].
    #[must_use]
    pub const fn with_strength(mut self, action: Action, strength: u8) -> Self {
        self.0[action as usize] = if strength < Self::FULL { strength } else { Self::FULL };
        self
    }

    /// Returns the strength of `action`, from 0 to [`Self::FULL`].
    pub fn get_strength(self, action: Action) -> u8 {
        self.0[action as usize]
    }

    /// Returns whether the strength of `action` is above zero.
    pub fn is_held(self, action: Action) -> bool {
        self.get_strength(action) > 0
    }

    /// Returns the strength of `positive` minus that of `negative`, scaled to the range -1 to 1.
    pub fn get_axis(self, negative: Action, positive: Action) -> f64 {
        (f64::from(self.get_strength(positive)) - f64::from(self.get_strength(negative)))
            / f64::from(Self::FULL)
    }
}

impl FromIterator<Action> for Input {
    fn from_iter<I: IntoIterator<Item = Action>>(actions: I) -> Self {
        actions.into_iter().fold(Self::NONE, Self::with)
    }
}
