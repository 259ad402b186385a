//! The SVG markup that all images share.

pub const BLACK: &str = "#000";

pub fn svg(width: f64, height: f64, body: &str) -> String {
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
        font-family=\"sans-serif\" font-size=\"13\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{body}</svg>\n"
    )
}

pub fn text(x: f64, y: f64, anchor: &str, ink: &str, content: &str) -> String {
    let content =
        content.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(char::is_control, "?");
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\" fill=\"{ink}\">{content}</text>\n")
}
