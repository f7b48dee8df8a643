//! The UI's fonts. A native program embeds them. The browser page supplies subsets, and downloads
//! the complete fonts only when some text needs them.

use egui::{Context, FontData, FontDefinitions, FontFamily};

use super::theme;

/// Gives `context` the fonts that are available now.
pub(super) fn install_fonts(context: &Context) {
    macro_rules! load_font {
        ($file_stem:literal, $embedded_bytes:expr) => {
            cfg_select! {
                target_family = "wasm" => FontData::from_owned(crate::platform::page::get_font($file_stem)),
                _ => FontData::from_static($embedded_bytes),
            }
        };
    }
    // `teeter check` uses a table of the characters of these fonts, which is in
    // `crates/dialogue/src/font_coverage.rs`. `scripts/site` and `web/fonts.js` list their files.
    let faces = [
        (
            FontFamily::Proportional,
            load_font!("DejaVuSansCondensed-Bold", dejavu::sans_condensed::bold()),
        ),
        (FontFamily::Monospace, load_font!("DejaVuSansMono", dejavu::sans_mono::regular())),
        (theme::get_serif_bold_family(), load_font!("DejaVuSerif-Bold", dejavu::serif::bold())),
        (theme::get_serif_regular_family(), load_font!("DejaVuSerif", dejavu::serif::regular())),
        (
            theme::get_serif_italic_family(),
            load_font!("DejaVuSerif-Italic", dejavu::serif::italic()),
        ),
    ];
    let mut fonts = FontDefinitions::empty();
    for (family, data) in faces {
        fonts.font_data.insert(family.to_string(), data.into());
        fonts.families.insert(family.clone(), vec![family.to_string()]);
    }
    context.set_fonts(fonts);
}

/// Installs the complete fonts if `shapes` need them and the page has finished downloading them.
#[cfg(target_family = "wasm")]
pub(super) fn upgrade_fonts(context: &Context, shapes: &[egui::epaint::ClippedShape]) {
    if shapes.iter().any(|clipped| has_missing_glyph(context, &clipped.shape))
        && crate::platform::page::poll_complete_fonts()
    {
        install_fonts(context);
    }
}

#[cfg(target_family = "wasm")]
fn has_missing_glyph(context: &Context, shape: &egui::Shape) -> bool {
    match shape {
        egui::Shape::Vec(shapes) => shapes.iter().any(|shape| has_missing_glyph(context, shape)),
        egui::Shape::Text(text) => {
            // Only this font is checked: every subset is made from the same list of code points,
            // and this font has more of them than any other.
            let font = egui::FontId::proportional(1.0);
            let mut characters =
                text.galley.text().chars().filter(|character| !character.is_ascii());
            characters
                .any(|character| !context.fonts_mut(|fonts| fonts.has_glyph(&font, character)))
        }
        _ => false,
    }
}
