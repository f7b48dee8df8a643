//! The dialogue editor: a text field for the level's script, with its nodes and its problems.

use teeter_dialogue::TokenKind;
use teeter_shell::egui::text::{CCursor, CCursorRange, LayoutJob};
use teeter_shell::egui::{
    self, Align, Align2, Color32, FontId, RichText, ScrollArea, TextEdit, Ui,
};
use teeter_shell::theme::{ACCENT, DISABLED, HAZARD, INK, PLAYER_RED, TEAL};

use super::build::LevelProblem;
use super::script_index::{ScriptIndex, append_nodes};
use crate::overlay_painting::ROUTE_COLOR;
use crate::widgets::{PANEL_TOP, show_button, show_panel};

const FONT: FontId = FontId::monospace(14.0);
const NODE_LIST_WIDTH: f32 = 190.0;
const PROBLEM_LIST_HEIGHT: f32 = 96.0;
/// The width of the line numbers, in points.
const GUTTER_WIDTH: f32 = 52.0;

/// The label and text of each button that inserts lines.
const SNIPPETS: [(&str, &str); 6] = [
    ("Choice", "-> Yes\n    Clerk: Good.\n-> No"),
    ("Signal", "<<open signal-1>>"),
    ("Parcel", "<<give parcel>>"),
    ("If", "<<if parcels() > 0>>\n    Clerk: You have a parcel.\n<<endif>>"),
    ("Jump", "<<jump Start>>"),
    ("Wait", "<<wait 1>>"),
];

#[derive(Default)]
pub(super) struct ScriptPanel {
    /// The 1-based line to move the cursor to. It is kept until the text field has the focus.
    pub target_line: Option<usize>,
    /// The 1-based line of the cursor, or 0 before it has been placed.
    cursor_line: usize,
    /// The time since the last edit, or `None` once that edit has been checked and autosaved.
    pub idle_seconds: Option<f64>,
}

/// Appends a node to `script` with an unused title based on `stem`, and returns that title.
pub(super) fn add_node(script: &mut String, stem: &str, speaker: &str) -> String {
    let title = ScriptIndex::from_source(script).find_unused_title(stem);
    append_nodes(script, &format!("title: {title}\n---\n{speaker}: Hello.\n===\n"));
    title
}

fn highlight_syntax(script: &str, wrap_width: f32) -> LayoutJob {
    let mut job = LayoutJob::simple(String::new(), FONT, INK, wrap_width);
    job.sections.clear();
    let mut append_until = |end: usize, color: Color32| {
        let text = &script[job.text.len()..end];
        if !text.is_empty() || script.is_empty() {
            job.append(text, 0.0, egui::TextFormat::simple(FONT, color));
        }
    };
    for (kind, range) in ScriptIndex::from_source(script).tokens {
        let color = match kind {
            None | Some(TokenKind::Arrow) => PLAYER_RED,
            Some(TokenKind::Command) => ROUTE_COLOR,
            Some(TokenKind::Expression) => TEAL.lerp_to_gamma(INK, 0.3),
            Some(TokenKind::Comment | TokenKind::Tag) => DISABLED.lerp_to_gamma(INK, 0.3),
            Some(TokenKind::Text | TokenKind::Space) => continue,
        };
        append_until(range.start, INK);
        append_until(range.end, color);
    }
    append_until(script.len(), INK);
    job
}

/// Returns the byte offset of the end of the 1-based `line`, before its line break.
fn find_line_end(script: &str, line: usize) -> usize {
    let end = script.match_indices('\n').nth(line.saturating_sub(1));
    script[..end.map_or(script.len(), |(offset, _)| offset)].trim_end_matches('\r').len()
}

impl ScriptPanel {
    /// Shows the panel for the script at `path`, and returns whether it stays open.
    /// `start_node_titles` are the lowercase titles of the nodes at which conversations start.
    pub fn show(
        &mut self,
        ui: &Ui,
        path: &str,
        script: &mut String,
        start_node_titles: &[String],
        problems: &[LevelProblem],
    ) -> bool {
        let size = ui.max_rect().size() - egui::vec2(44.0, PANEL_TOP + 34.0);
        let (old_script, mut is_open) = (script.clone(), true);
        show_panel(ui, "dialogue", (Align2::CENTER_TOP, [0.0, PANEL_TOP]), size.x, |ui| {
            ui.set_height(size.y);
            ui.horizontal(|ui| {
                is_open = !show_button(ui, "◀ Level", "Return to the level: Esc", false);
                ui.heading("Dialogue");
                ui.small(path);
            });
            ui.separator();
            let height = size.y - 42.0;
            ui.horizontal_top(|ui| {
                ui.vertical(|ui| {
                    ui.set_width(NODE_LIST_WIDTH);
                    self.show_node_list(ui, script, start_node_titles, height - 150.0);
                    self.show_snippets(ui, script);
                });
                ui.vertical(|ui| {
                    let text_height = height - PROBLEM_LIST_HEIGHT - 12.0;
                    ScrollArea::vertical()
                        .id_salt("text")
                        .auto_shrink(false)
                        .min_scrolled_height(text_height)
                        .max_height(text_height)
                        .show(ui, |ui| self.show_text(ui, script, problems, text_height));
                    self.show_problems(ui, problems);
                });
            });
        });
        if *script != old_script {
            self.idle_seconds = Some(0.0);
        }
        is_open
    }

    fn show_node_list(
        &mut self,
        ui: &mut Ui,
        script: &mut String,
        start_node_titles: &[String],
        height: f32,
    ) {
        ui.horizontal(|ui| {
            ui.label("Nodes");
            if show_button(ui, "New node", "To rename a node, edit its `title:` line", false) {
                add_node(script, "Node", "Clerk");
                self.target_line = Some(script.lines().count() - 1);
            }
        });
        let nodes = ScriptIndex::from_source(script).nodes;
        let current_index = nodes.iter().rposition(|node| node.line <= self.cursor_line);
        let scroll_area = ScrollArea::vertical().id_salt("nodes").auto_shrink(false);
        scroll_area.min_scrolled_height(height).max_height(height).show(ui, |ui| {
            for (index, node) in nodes.iter().enumerate() {
                let (icon, tooltip) = match start_node_titles.contains(&node.title.to_lowercase()) {
                    true => ("☺", "A character's conversation starts here"),
                    false => ("·", "No character's conversation starts here"),
                };
                let label = format!("{icon} {}", node.title);
                let button = egui::Button::selectable(current_index == Some(index), label);
                if ui.add(button.truncate()).on_hover_text(tooltip).clicked() {
                    self.target_line = Some(node.line);
                }
            }
        });
    }

    /// Shows the buttons that insert a snippet after the cursor's line. If the cursor is outside a
    /// node's body, the snippet goes at the nearest position inside it.
    fn show_snippets(&mut self, ui: &mut Ui, script: &mut String) {
        ui.separator();
        ui.label("Insert");
        ui.horizontal_wrapped(|ui| {
            for (label, snippet) in SNIPPETS {
                if !show_button(ui, label, snippet, false) {
                    continue;
                }
                let nodes = ScriptIndex::from_source(script).nodes;
                let node =
                    nodes.iter().rfind(|node| node.line <= self.cursor_line).or(nodes.first());
                let line = node.map_or(self.cursor_line, |node| {
                    let [first_line, end_line] = [node.body_start, node.range.end]
                        .map(|offset| script[..offset].lines().count());
                    self.cursor_line.min(end_line - 1).max(first_line)
                });
                let text = script.lines().nth(line.saturating_sub(1)).unwrap_or_default();
                let indentation = &text[..text.len() - text.trim_start().len()];
                let extra_indentation =
                    if text.trim_start().starts_with("->") { "    " } else { "" };
                let addition = format!("\n{snippet}")
                    .replace('\n', &format!("\n{indentation}{extra_indentation}"));
                script.insert_str(find_line_end(script, line), &addition);
                self.target_line = Some(line + snippet.lines().count());
            }
        });
    }

    fn show_text(
        &mut self,
        ui: &mut Ui,
        script: &mut String,
        problems: &[LevelProblem],
        height: f32,
    ) {
        let mut layouter = |ui: &Ui, text: &dyn egui::TextBuffer, wrap_width: f32| {
            ui.painter().layout_job(highlight_syntax(text.as_str(), wrap_width))
        };
        // The field treats a carriage return as a character, so it edits a copy without them.
        let mut text = script.replace("\r\n", "\n");
        let row = ui.horizontal_top(|ui| {
            ui.add_space(GUTTER_WIDTH);
            TextEdit::multiline(&mut text)
                .id_salt("script")
                .code_editor()
                .layouter(&mut layouter)
                .desired_width(f32::INFINITY)
                .min_size(egui::vec2(0.0, height - 2.0))
                .show(ui)
        });
        let mut output = row.inner;
        if output.response.changed() {
            *script =
                if script.contains("\r\n") { text.replace('\n', "\r\n") } else { text.clone() };
        }
        if let Some(range) = output.cursor_range {
            let cursor_char_index = range.primary.index.0;
            self.cursor_line =
                text.chars().take(cursor_char_index).filter(|&character| character == '\n').count()
                    + 1;
        }
        if let Some(line) = self.target_line {
            let cursor = CCursor::end_of_str(&text[..find_line_end(&text, line)]);
            output.state.cursor.set_char_range(Some(CCursorRange::one(cursor)));
            output.state.store(ui.ctx(), output.response.id);
            let cursor_rect = output.galley.pos_from_cursor(cursor);
            ui.scroll_to_rect(
                cursor_rect.translate(output.galley_pos.to_vec2()),
                Some(Align::Center),
            );
            self.target_line.take_if(|_| output.response.has_focus());
            output.response.request_focus();
            self.cursor_line = line;
        }
        let (mut line, mut is_line_start) = (1, true);
        for row in &output.galley.rows {
            let rect = row.rect().translate(output.galley_pos.to_vec2());
            let rect = egui::Rect::from_x_y_ranges(output.response.rect.x_range(), rect.y_range());
            let problem = problems.iter().find(|problem| problem.script_line == Some(line));
            if ui.is_rect_visible(rect) {
                if let Some(problem) = problem {
                    let color = if problem.is_error { HAZARD } else { ACCENT };
                    ui.painter().rect_filled(rect, 0.0, color.gamma_multiply(0.2));
                }
                if is_line_start {
                    let label = format!("{}{line:>3}", problem.map_or("", LevelProblem::get_icon));
                    let color = if problem.is_some() { HAZARD } else { DISABLED };
                    let position = rect.left_center() - egui::vec2(6.0, 0.0);
                    ui.painter().text(position, Align2::RIGHT_CENTER, label, FONT, color);
                }
            }
            is_line_start = row.ends_with_newline;
            line += usize::from(is_line_start);
        }
    }

    fn show_problems(&mut self, ui: &mut Ui, problems: &[LevelProblem]) {
        let scroll_area = ScrollArea::vertical().id_salt("problems").auto_shrink(false);
        scroll_area.max_height(PROBLEM_LIST_HEIGHT).show(ui, |ui| {
            let mut problems =
                problems.iter().filter(|problem| problem.script_line.is_some()).peekable();
            if problems.peek().is_none() {
                ui.colored_label(TEAL.lerp_to_gamma(INK, 0.3), "✔ The script has no errors");
            }
            for problem in problems {
                let text = RichText::new(format!("{} {}", problem.get_icon(), problem.message));
                if ui.add(egui::Label::new(text).wrap().sense(egui::Sense::CLICK)).clicked() {
                    self.target_line = problem.script_line;
                }
            }
        });
    }
}
