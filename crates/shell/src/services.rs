//! The [`Screen`] trait, the transitions between screens, and the shared state passed to each.

use egui::Ui;
use teeter_audio::{MusicPosition, SoundEffect};
use teeter_core::{InitialState, Input, Setup, Tick};
use teeter_render::{Camera, OffscreenRenderer, RenderWorld, Style};
use teeter_runner::{Error, LevelLoader, LevelSource};

use crate::hot_reload::PlaybackArguments;
use crate::input::{Controls, Keyboard, MenuAction};
use crate::platform;
use crate::storage::progress::Progress;
use crate::storage::recording::UserDirectories;
use crate::storage::settings::Settings;
use crate::storage::{progress, save_file};

const NOTIFICATION_SECONDS: f64 = 7.0;
const MAX_NOTIFICATION_COUNT: usize = 3;

/// Opens an editor on the file named on the command line, or on a file picker if the name is
/// `None`.
pub type OpenEditor = fn(Option<&str>, &mut Services) -> Result<Box<dyn Screen>, Error>;

/// Opens the studio on the run that the arguments select, at a tick.
pub type OpenStudio = fn(PlaybackArguments, Tick, &mut Services) -> Result<Box<dyn Screen>, Error>;

/// The application state shared by all screens: input, audio queue, saved data and notifications.
pub struct Services {
    /// The rendering style, which identifies the frontend.
    pub style: Style,
    /// The level loader, with the mechanics that this program registered.
    pub loader: LevelLoader,
    pub(crate) editor: Option<OpenEditor>,
    /// The function that opens the studio, or `None` if this build has no studio.
    pub studio: Option<OpenStudio>,
    pub(crate) keyboard: Keyboard,
    pub(crate) controls: Controls,
    /// Sound effects to play at the end of the current frame.
    pub(crate) queued_effects: Vec<SoundEffect>,
    /// The directories that hold the player's files.
    pub directories: UserDirectories,
    pub(crate) progress: Progress,
    pub(crate) settings: Settings,
    /// Whether the settings have changes that could not be saved.
    pub(crate) has_unsaved_settings: bool,
    /// The seed for every new game, if the player chose one.
    pub(crate) seed: Option<u64>,
    /// Messages for the player, newest first, each with its remaining display time in seconds.
    pub(crate) notifications: Vec<(String, f64)>,
}

impl Services {
    /// Loads the saved progress and settings. If `seed` is given, every new game uses it.
    pub fn new(
        style: Style,
        seed: Option<u64>,
        directories: UserDirectories,
        loader: LevelLoader,
    ) -> Self {
        let mut services = Self {
            style,
            loader,
            editor: None,
            studio: None,
            keyboard: Keyboard::default(),
            controls: Controls::default(),
            queued_effects: Vec::new(),
            directories,
            progress: Progress::default(),
            settings: Settings::default(),
            has_unsaved_settings: false,
            seed,
            notifications: Vec::new(),
        };
        services.sync_progress();
        services.update_settings(|_| {});
        services
    }

    /// Merges the in-memory progress with the saved progress. A failure is shown as a notification,
    /// and is not fatal.
    pub(crate) fn sync_progress(&mut self) {
        if let Err(error) = self.progress.sync(&self.directories) {
            self.notify(format_args!("{error:#}"));
        }
    }

    /// Merges the backup or progress file at `path` into the player's data, and shows the result.
    pub(crate) fn import_backup(&mut self, path: &std::path::Path) {
        let result = self.directories.import_backup(path, &mut self.progress);
        self.notify(result.unwrap_or_else(|error| format!("{error:#}")));
        self.sync_progress();
    }

    /// Applies `change` to the settings and saves them. The change is applied to the file's current
    /// contents, so that changes made by another running instance are preserved.
    pub(crate) fn update_settings(&mut self, change: impl Fn(&mut Settings)) {
        change(&mut self.settings);
        let mut was_file_read = false;
        let save_result = save_file::update(
            self.directories.config_directory(),
            |saved_settings: &mut Settings| {
                if self.has_unsaved_settings {
                    saved_settings.clone_from(&self.settings);
                } else {
                    change(saved_settings);
                }
                (self.settings, was_file_read) = (saved_settings.clone().sanitize(), true);
            },
        );
        if was_file_read {
            self.has_unsaved_settings = save_result.is_err();
        }
        self.controls.bindings.clone_from(&self.settings.controls);
        if let Err(error) = save_result {
            self.notify(format_args!("{error:#}"));
        }
    }

    /// Shows `message` in the window. A native process also prints it to stderr, so that it can be
    /// copied.
    pub fn notify(&mut self, message: impl std::fmt::Display) {
        let message = platform::publish_notification(&message.to_string());
        self.notifications.retain(|(text, _)| *text != message);
        self.notifications.insert(0, (message, NOTIFICATION_SECONDS));
        self.notifications.truncate(MAX_NOTIFICATION_COUNT);
    }

    /// Returns whether the player pressed the menu's back control in this frame.
    pub fn is_back_pressed(&self) -> bool {
        self.controls.menu_actions().contains(&MenuAction::Back)
    }

    /// Returns the actions that are currently held, and discards any earlier presses that
    /// [`Self::take_input`] has not consumed.
    pub fn sample_held_input(&mut self) -> Input {
        self.controls.skip_pending_changes();
        self.controls.take_input()
    }

    /// Returns the input for the next tick of live play. No press is lost, however short.
    pub fn take_input(&mut self) -> Input {
        self.controls.take_input()
    }

    /// Returns the `Setup` for a new game of `source`, from the seed, progress and settings.
    pub(crate) fn create_setup(&self, source: &LevelSource) -> Setup {
        let seed = self.seed.unwrap_or_else(|| fastrand::u32(..).into());
        // Only portals use the stamps from other levels, so `stamps` is 0 in a level without
        // portals.
        let has_portals = source.level().has_destinations();
        Setup {
            stamps: if has_portals {
                self.progress.count_stamps_excluding_level(&progress::get_progress_key(source))
            } else {
                0
            },
            seed,
            initial_state: InitialState {
                signals: self.progress.get_hub_signals(source),
                ..InitialState::default()
            },
            assists: self.settings.get_assists(),
            accessibility_options: self.settings.get_accessibility_options(),
        }
    }
}

/// The screen change that a screen requests.
pub enum NextScreen {
    /// Switch to this screen.
    Screen(Box<dyn Screen>),
    /// Switch to the title screen, which the app constructs so that other screens need not import
    /// it.
    Title(TitlePage),
    /// Suspend the current screen, and open the replay viewer on the replay at this path.
    WatchReplay(std::path::PathBuf),
    /// Return to the screen that [`Self::WatchReplay`] suspended.
    Resume,
    /// Close the window.
    Quit,
}

/// The page that the title screen opens on.
pub enum TitlePage {
    /// The main menu.
    MainMenu,
    /// The level selection, with the level that has this progress key selected.
    LevelSelect(String),
    /// The ending, followed by the credits.
    Ending,
}

impl<S: Screen + 'static> From<S> for NextScreen {
    fn from(screen: S) -> Self {
        Self::Screen(Box::new(screen))
    }
}

/// One full-window state of the application, such as the title screen, a game or an editor.
pub trait Screen {
    /// Advances the screen by `seconds` of real time.
    fn update(
        &mut self,
        seconds: f64,
        services: &mut Services,
        offscreen_renderer: &mut dyn OffscreenRenderer,
    );

    /// Returns the 3D content to draw behind the UI, at `size` pixels.
    fn build_render_world(&self, size: [u32; 2]) -> RenderWorld;

    /// Returns the position that the music should be synchronized to, or `None` for no music.
    fn get_music_position(&self) -> Option<MusicPosition<'_>> {
        None
    }

    /// Returns whether a menu has the input focus.
    fn is_menu(&self) -> bool {
        false
    }

    /// Returns whether the events after a key press are deferred to the next frame. A screen needs
    /// this if it samples the held actions at a key press, as the studio does when it records one
    /// tick.
    fn defers_events_after_key_press(&self) -> bool {
        false
    }

    /// Returns whether the text size setting applies to this screen. Return `true` only if the
    /// layout still fits the window when enlarged.
    fn supports_text_scaling(&self) -> bool {
        false
    }

    /// Returns whether the UI may be enlarged for fingers on a small touchscreen. Return `true` only
    /// if the layout fits a window of 400 points in either direction.
    fn supports_touch_layout(&self) -> bool {
        self.supports_text_scaling()
    }

    /// Draws the UI and handles its input. Returns the screen change to make, if any.
    fn show_ui(&mut self, ui: &Ui, camera: &Camera, services: &mut Services) -> Option<NextScreen>;

    /// Handles a request to close the window. A screen with unsaved work returns `None` and asks
    /// for confirmation.
    fn request_close(&mut self) -> Option<NextScreen> {
        Some(NextScreen::Quit)
    }

    /// Returns whether this screen is an editor, whose keyboard shortcuts have priority over a
    /// browser's.
    fn is_editor(&self) -> bool {
        false
    }

    /// Returns the level that this screen shows, if any, for the browser page's Copy link button.
    fn load_level_source(&self) -> Option<Result<LevelSource, Error>> {
        None
    }

    /// Autosaves an edit in progress, because the program may end without notice. The screen may
    /// keep running afterward.
    fn autosave_draft(&mut self, _: &mut Services) {}

    /// Called once, just before the screen is dropped.
    fn on_exit(&mut self, _: &mut Services) {}

    /// Called when the program must exit without [`Self::request_close`], as after a graphics
    /// error. It must save whatever would be lost. [`Self::on_exit`] may still follow.
    fn on_forced_exit(&mut self, services: &mut Services) {
        self.on_exit(services);
    }
}
