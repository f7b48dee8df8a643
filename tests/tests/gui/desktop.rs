//! A test environment with a private X server (Xvfb) and a temporary home directory, in which the
//! frontends run.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use teeter_core::{Input, Simulation};
use teeter_runner::{LevelLoader, Playback};
use tempfile::TempDir;

use crate::executables::{create_headless_command, run_successfully};
use crate::screenshot::{Pixel, count_pixels, is_selection_color};

/// A child process that is killed on drop, so that it does not outlive its test.
pub struct ChildGuard(Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Calls `poll` until it returns a value, and panics after 60 seconds. Tests wait for conditions
/// rather than fixed delays, so a slow machine does not make them fail.
#[track_caller]
pub fn wait_for<T>(description: &str, mut poll: impl FnMut() -> Option<T>) -> T {
    let start_time = Instant::now();
    while start_time.elapsed() < Duration::from_secs(60) {
        if let Some(value) = poll() {
            return value;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    panic!("timed out after 60 seconds waiting for {description}");
}

pub struct VirtualDesktop {
    server: ChildGuard,
    display: String,
    home_directory: TempDir,
}

impl VirtualDesktop {
    pub fn new() -> Self {
        Self::with_size("1000x720")
    }

    /// Creates a desktop whose screen has `size` pixels, given as `WIDTHxHEIGHT`.
    pub fn with_size(size: &str) -> Self {
        let home_directory = TempDir::new().unwrap();
        let arguments = format!("-displayfd 1 -screen 0 {size}x24 -nolisten tcp -noreset");
        let mut server = Command::new("Xvfb")
            .args(arguments.split(' '))
            .arg("-fbdir")
            .arg(home_directory.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("cannot start Xvfb; run scripts/test to install it");
        let display_number = BufReader::new(server.stdout.take().unwrap())
            .lines()
            .next()
            .expect("Xvfb exited without printing a display number")
            .unwrap();
        Self { server: ChildGuard(server), display: format!(":{display_number}"), home_directory }
    }

    pub fn kill_server(&mut self) {
        self.server.0.kill().unwrap();
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.home_directory.path().join(name)
    }

    pub fn write_file(&self, name: &str, text: &str) {
        std::fs::write(self.get_path(name), text).unwrap();
    }

    /// Writes the game's settings file, with the comma-separated JSON `fields`.
    pub fn write_settings(&self, fields: &str) {
        std::fs::create_dir_all(self.get_path("teeter")).unwrap();
        self.write_file("teeter/settings.json", &format!(r#"{{"format": 1, {fields}}}"#));
    }

    /// Returns the variables that direct a program to this display and home directory.
    pub fn get_environment(&self) -> [(&str, &OsStr); 4] {
        let home_directory = self.home_directory.path().as_os_str();
        [
            ("DISPLAY", self.display.as_ref()),
            ("WAYLAND_DISPLAY", "".as_ref()),
            ("XDG_DATA_HOME", home_directory),
            ("XDG_CONFIG_HOME", home_directory),
        ]
    }

    /// Returns a command that runs the workspace executable `name` on this display, in the home
    /// directory.
    pub fn create_command(&self, name: &str) -> Command {
        let mut command = create_headless_command(name);
        command.envs(self.get_environment()).current_dir(self.home_directory.path());
        command
    }

    /// Runs xdotool with the space-separated `arguments`, and returns its output.
    #[track_caller]
    pub fn run_xdotool(&self, arguments: &str) -> String {
        self.run_tool("xdotool", arguments)
    }

    #[track_caller]
    pub fn run_tool(&self, name: &str, arguments: &str) -> String {
        run_successfully(
            Command::new(name).env("DISPLAY", &self.display).args(arguments.split(' ')),
        )
        .trim()
        .to_owned()
    }

    /// Starts `frontend` in a 500x360 window, which draws the interface at half scale, and waits
    /// until the window has the focus and shows a frame.
    pub fn launch_frontend(&self, frontend: &str, arguments: &[&str]) -> ChildGuard {
        let mut command = self.create_command(frontend);
        command.args(arguments);
        self.launch_command(command)
    }

    /// Like `launch_frontend`, for a command from `create_command`.
    pub fn launch_command(&self, mut command: Command) -> ChildGuard {
        command.args(["--size", "500x360"]);
        let mut game = self.spawn_game(command);
        wait_for("the window", || {
            assert_eq!(game.poll_exit_status(), None, "the game exited before opening its window");
            self.focus_game_window().then_some(())
        });
        // `teeter-2d` loses input that precedes its first frame. Until then, the screen is black
        // apart from the cursor.
        wait_for("the first frame", || (self.count_non_black_pixels() > 10_000).then_some(()));
        game
    }

    /// Starts `command`, and collects its stderr for `read_game_log`.
    pub fn spawn_game(&self, mut command: Command) -> ChildGuard {
        // With this PATH, the game finds no program that shows an error dialog. Such a program
        // would outlive the test, and could connect to another test's X server that has reused the
        // display number.
        command.env("PATH", self.home_directory.path());
        ChildGuard::spawn(command.stderr(File::create(self.get_path("game.log")).unwrap()))
    }

    pub fn read_game_log(&self) -> String {
        std::fs::read_to_string(self.get_path("game.log")).unwrap()
    }

    /// Moves the window titled "Teeter" to the top left corner and focuses it. Returns `false` if
    /// there is none.
    pub fn focus_game_window(&self) -> bool {
        let arguments = "search --onlyvisible --name ^Teeter$ windowmove 0 0 windowfocus --sync";
        let mut xdotool = Command::new("xdotool");
        xdotool.env("DISPLAY", &self.display).args(arguments.split(' '));
        xdotool.output().unwrap().status.success()
    }

    /// Moves the focus to the root window, and waits until the game shows its pause menu.
    pub fn unfocus_game_window(&self) {
        let root_window = self.run_xdotool("search --maxdepth 0 --name .*");
        // Move the pointer off the window, which would otherwise still receive key events.
        self.run_xdotool(&format!("mousemove 999 719 windowfocus {root_window}"));
        wait_for("the pause menu", || (self.count_pixels(is_selection_color) > 1000).then_some(()));
    }

    /// Returns the number of screen pixels that satisfy `predicate`.
    pub fn count_pixels(&self, predicate: fn(&Pixel) -> bool) -> usize {
        count_pixels(&self.capture_screen().concat(), predicate)
    }

    /// Returns the number of screen pixels that are not black. The screen's background is black.
    pub fn count_non_black_pixels(&self) -> usize {
        self.count_pixels(|&pixel| pixel != [0; 3])
    }

    /// Saves the screen as `name` in `target/tmp/`.
    pub fn save_screenshot(&self, name: &str) {
        let rows = self.capture_screen();
        let file = File::create(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)).unwrap();
        let mut encoder = png::Encoder::new(file, rows[0].len() as u32, rows.len() as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header().unwrap().write_image_data(rows.concat().as_flattened()).unwrap();
    }

    /// Asserts that the newest replay is complete, and that `teeter verify` reproduces it.
    #[track_caller]
    pub fn assert_last_replay_verifies(&self) {
        let replay = self.list_files("replays").pop().unwrap();
        let output = create_headless_command("teeter").arg("verify").arg(replay).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains("identical") && !text.contains("truncated"), "{text}");
    }

    /// Asserts that `game` exits with `expected_message`, and has finished its recording.
    #[track_caller]
    pub fn assert_failure_is_reported(&self, game: ChildGuard, expected_message: &str) {
        let (exit_status, log) = (game.wait_for_exit(), self.read_game_log());
        assert!(
            exit_status.code() == Some(2)
                && log.contains(expected_message)
                && log.contains("Your progress, recording and unsaved edits are kept")
                && !log.contains("panicked"),
            "expected exit status 2 and {expected_message:?}, found {exit_status}"
        );
        self.assert_last_replay_verifies();
    }

    /// Returns the screen as rows of RGB pixels, read from Xvfb's framebuffer file (XWD format).
    pub fn capture_screen(&self) -> Vec<Vec<[u8; 3]>> {
        let file = std::fs::read(self.get_path("Xvfb_screen0")).unwrap();
        // The header has 32-bit big-endian fields. A color map of 12-byte entries follows it, and
        // then the pixels, as blue, green, red and one unused byte.
        let read_header_field =
            |index: usize| u32::from_be_bytes(file.as_chunks().0[index]) as usize;
        let (header_bytes, row_bytes, color_count) =
            (read_header_field(0), read_header_field(12), read_header_field(19));
        let decode_row =
            |row: &[u8]| row.chunks(4).map(|pixel| [pixel[2], pixel[1], pixel[0]]).collect();
        file[header_bytes + color_count * 12..].chunks(row_bytes).map(decode_row).collect()
    }

    /// Returns the files in `subdirectory` of the game's data directory, sorted by name, which puts
    /// one level's replays in order of creation.
    pub fn list_files(&self, subdirectory: &str) -> Vec<PathBuf> {
        let entries = self.get_path("teeter").join(subdirectory).read_dir().into_iter().flatten();
        let mut files: Vec<_> = entries
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.extension().is_some())
            .collect();
        files.sort();
        files
    }

    /// Waits until `count` runs have been started. A run records no tick before its first input.
    #[track_caller]
    pub fn wait_for_recording_count(&self, count: usize) {
        wait_for("play to begin", || (self.list_files("replays").len() == count).then_some(()));
    }

    /// Waits until `predicate` holds for the final state and input of the replay being recorded,
    /// and returns that replay's inputs. Marking a run moves its replay from `replays/` to `kept/`.
    #[track_caller]
    pub fn wait_for_recorded_state(
        &self,
        description: &str,
        predicate: impl Fn(&Simulation, Input) -> bool,
    ) -> Vec<Input> {
        wait_for(description, || {
            let playback = Playback::open(
                [self.list_files("replays"), self.list_files("kept")].concat().last()?,
                &LevelLoader::standard(),
            )
            .ok()?;
            let inputs: Vec<_> =
                (0..playback.get_tick_count()).map(|tick| playback.get_input(tick)).collect();
            let mut simulation = playback.create_simulation();
            inputs.iter().for_each(|&input| _ = simulation.step(input));
            predicate(&simulation, *inputs.last()?).then_some(inputs)
        })
    }
}

impl Drop for VirtualDesktop {
    /// If the test has failed, prints the game's stderr.
    fn drop(&mut self) {
        if std::thread::panicking() && self.get_path("game.log").exists() {
            eprintln!("game's stderr:\n{}", self.read_game_log());
        }
    }
}

impl ChildGuard {
    pub fn spawn(command: &mut Command) -> Self {
        Self(command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}")))
    }

    pub fn get_process_id(&self) -> u32 {
        self.0.id()
    }

    pub fn poll_exit_status(&mut self) -> Option<ExitStatus> {
        self.0.try_wait().unwrap()
    }

    #[track_caller]
    pub fn wait_for_exit(mut self) -> ExitStatus {
        wait_for("the game to exit", || self.poll_exit_status())
    }
}
