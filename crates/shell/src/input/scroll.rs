//! Converts the continuous movement of a wheel or a trackpad to whole steps.

/// The distance, in logical pixels, that counts as one wheel notch.
pub(crate) const PIXELS_PER_NOTCH: f32 = 40.0;
/// The scroll distance, in notches, that a gesture needs for its first step. Each later step needs
/// one more notch. On macOS, one slow click of a wheel is reported as this distance.
const FIRST_STEP_NOTCHES: f32 = 0.25;
/// A gesture ends after this many seconds without movement.
const GESTURE_TIMEOUT_SECONDS: f64 = 0.2;

/// The current scroll gesture, which is uninterrupted movement in one direction. Positive values are
/// up, away from the player.
#[derive(Default)]
pub(crate) struct ScrollGesture {
    notches: f32,
    /// The steps that the gesture made before this frame.
    previous_step_count: i32,
    /// The time since the last frame with movement, or `None` if this frame has movement.
    idle_seconds: Option<f64>,
}

impl ScrollGesture {
    pub fn add_notches(&mut self, notches: f32) {
        if notches * self.notches < 0.0 {
            *self = Self::default();
        }
        (self.notches, self.idle_seconds) = (self.notches + notches, None);
    }

    fn count_steps(&self) -> i32 {
        (self.notches + (1.0 - FIRST_STEP_NOTCHES).copysign(self.notches)) as i32
    }

    /// Returns the signed number of steps made in this frame, for a menu that scrolls in proportion
    /// to the distance.
    pub fn get_frame_steps(&self) -> i32 {
        self.count_steps() - self.previous_step_count
    }

    /// Returns 1 or -1 in the frame of a gesture's first step, and otherwise 0. Use it for an
    /// action that a swipe must trigger only once.
    pub fn get_first_step(&self) -> i32 {
        if self.previous_step_count == 0 { self.count_steps().signum() } else { 0 }
    }

    pub fn end_frame(&mut self, seconds: f64) {
        let idle_seconds = self.idle_seconds.map_or(0.0, |idle_seconds| idle_seconds + seconds);
        (self.previous_step_count, self.idle_seconds) = (self.count_steps(), Some(idle_seconds));
        // A gesture that has made no step is kept, so that very slow scrolling accumulates.
        if idle_seconds >= GESTURE_TIMEOUT_SECONDS && self.previous_step_count != 0 {
            *self = Self::default();
        }
    }
}
