//! The menu for choosing what to edit: a new document, one of the user's files, or a copy of a
//! built-in document.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use glam::Vec3;
use teeter_core::Sculpture;
use teeter_render::{Camera, OffscreenRenderer, RenderWorld, SculpturePreview};
use teeter_runner::{builtin, files};
use teeter_shell::egui::{Ui, vec2};
use teeter_shell::{Menu, NextScreen, Screen, Services, TitlePage, theme};

use crate::document::autosave;
use crate::document_kind::{DocumentKind, open_editor};
use crate::file_listing::{self, LEVEL_DIRECTORY, list_directory};
use crate::level::import::ImportDialog;

enum PickerAction {
    /// Opens the file at this path, with this initial text if it does not exist.
    Open(PathBuf, &'static str),
    /// Shows the page that lists the documents of this kind.
    ShowPage(DocumentKind),
    Import,
    Back,
}

pub(crate) struct FilePicker {
    heading: &'static str,
    /// The label and action of each menu item.
    items: Vec<(String, PickerAction)>,
    /// Whether Back returns to the root page instead of the title screen.
    is_subpage: bool,
    menu: Menu,
    import_dialog: Option<ImportDialog>,
    background: SculpturePreview,
    elapsed_seconds: f64,
}

impl DocumentKind {
    /// Returns the directory for the user's documents of this kind. The sculpture directory is
    /// inside the level directory, so that a level can reference its files.
    fn get_subdirectory(self) -> &'static str {
        if self == Self::Level { LEVEL_DIRECTORY } else { "levels/sculptures" }
    }

    /// Returns the paths of the user's documents of this kind, including those that exist only as
    /// an autosave.
    fn list_user_files(self, services: &Services) -> BTreeSet<PathBuf> {
        let autosaves = services
            .directories
            .data_directory()
            .into_iter()
            .flat_map(autosave::read_all)
            .filter(|autosave| Self::from_text(&autosave.text) == self);
        list_directory(&file_listing::get_data_subdirectory(services, self.get_subdirectory()))
            .chain(autosaves.map(|autosave| autosave.path.into()))
            .filter(|path| files::has_extension(path, "toml"))
            .collect()
    }

    /// Returns the first path of the form `{stem}-{number}.toml` that is not in use.
    pub(crate) fn find_unused_path(self, services: &Services, stem: &str) -> PathBuf {
        file_listing::find_unused_path(services, self.get_subdirectory(), stem)
    }

    fn build_menu_items(self, services: &Services) -> Vec<(String, PickerAction)> {
        let create_new_file_action =
            |stem: &str, text| PickerAction::Open(self.find_unused_path(services, stem), text);
        let user_items = self.list_user_files(services).into_iter().map(|path| {
            (
                path.file_stem().unwrap_or_default().display().to_string(),
                PickerAction::Open(path, self.get_template()),
            )
        });
        let builtin_items = self
            .list_builtins()
            .into_iter()
            .map(|(name, text)| (format!("Copy {name}"), create_new_file_action(name, text)));
        [(
            format!("New {}", self.get_display_name()),
            create_new_file_action(self.get_display_name(), self.get_template()),
        )]
        .into_iter()
        .chain((self == Self::Level).then(|| ("Import a level".to_owned(), PickerAction::Import)))
        .chain(user_items)
        .chain(builtin_items)
        .collect()
    }
}

impl FilePicker {
    /// Creates the picker. If `path` is given, the picker asks only which kind of document to
    /// create at that path.
    pub fn new(path: Option<&Path>, services: &Services) -> Self {
        let teapot = builtin::get_asset_text("sculptures/teapot.toml")
            .and_then(|text| Sculpture::parse(text).ok());
        let background = SculpturePreview::new(&teapot.unwrap_or_default(), services.style);
        let mut picker = Self {
            heading: "Make",
            items: Vec::new(),
            is_subpage: false,
            menu: Menu::default(),
            import_dialog: None,
            background,
            elapsed_seconds: 0.0,
        };
        picker.show_root_page(path);
        picker
    }

    fn show_root_page(&mut self, path: Option<&Path>) {
        let create_item = |kind: DocumentKind| {
            (
                format!("A {}", kind.get_display_name()),
                path.map_or(PickerAction::ShowPage(kind), |path| {
                    PickerAction::Open(path.to_owned(), kind.get_template())
                }),
            )
        };
        self.show_page(
            "Make",
            [DocumentKind::Level, DocumentKind::Sculpture].map(create_item).into(),
        );
        self.is_subpage = false;
    }

    fn show_page(&mut self, heading: &'static str, mut items: Vec<(String, PickerAction)>) {
        items.push(("Back".to_owned(), PickerAction::Back));
        (self.heading, self.items, self.menu, self.is_subpage) =
            (heading, items, Menu::default(), true);
    }
}

impl Screen for FilePicker {
    fn update(&mut self, delta_seconds: f64, _: &mut Services, _: &mut dyn OffscreenRenderer) {
        self.elapsed_seconds += delta_seconds;
    }

    fn build_render_world(&self, viewport_size: [u32; 2]) -> RenderWorld {
        let (seconds, model_center) = (self.elapsed_seconds as f32, Vec3::Y * 2.4);
        // The yaw oscillates slowly, so that the background model appears to turn.
        let create_camera = |target| {
            Camera::from_orbit(
                target,
                [0.3 + 0.5 * (seconds * 0.3).sin(), 0.3],
                22.0,
                viewport_size,
            )
        };
        // Aim to the right of the model, so that it appears to the left of the menu.
        self.background.build_world(
            create_camera(model_center + create_camera(model_center).right * 3.6),
            seconds,
        )
    }

    fn is_menu(&self) -> bool {
        self.import_dialog.is_none()
    }

    fn show_ui(&mut self, ui: &Ui, _: &Camera, services: &mut Services) -> Option<NextScreen> {
        if self.import_dialog.is_some() {
            let mut editor = None;
            self.import_dialog.take_if(|dialog| {
                !dialog.show(ui, services, |path, services| {
                    open_editor(path, "", services).map(|screen| editor = Some(screen))
                })
            });
            return editor.map(NextScreen::Screen);
        }
        let menu_origin = ui.max_rect().lerp_inside([0.76, 0.5]) - vec2(0.0, 250.0);
        theme::paint_outlined_text(
            ui.painter(),
            menu_origin,
            self.heading,
            64.0,
            theme::PLAYER_RED,
        );
        let labels: Vec<_> = self.items.iter().map(|(label, _)| label.as_str()).collect();
        let chosen_index = self.menu.show(ui, services, menu_origin + vec2(0.0, 70.0), &labels);
        // The last item is always Back.
        let item_index = chosen_index.or(services.is_back_pressed().then_some(labels.len() - 1))?;
        let (_, action) = &self.items[item_index];
        match action {
            PickerAction::Open(path, template) => {
                return open_editor(path, template, services)
                    .map(NextScreen::Screen)
                    .map_err(|error| services.notify(error))
                    .ok();
            }
            &PickerAction::ShowPage(kind) => self.show_page(
                if kind == DocumentKind::Level { "Levels" } else { "Sculptures" },
                kind.build_menu_items(services),
            ),
            PickerAction::Import => {
                self.import_dialog = ImportDialog::open(Path::new(""), services)
            }
            PickerAction::Back if self.is_subpage => self.show_root_page(None),
            PickerAction::Back => return Some(NextScreen::Title(TitlePage::MainMenu)),
        }
        None
    }
}
