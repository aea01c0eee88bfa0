//! A standard operating procedure: Markdown with front matter, and sections headed `Step N: Title`.

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sop {
    pub name: Option<String>,
    pub role: Option<String>,
    pub frequency: Option<String>,
    pub description: Option<String>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    #[serde(default)]
    pub id: u32,
    pub title: String,
    /// The lines of its shell fences, less blanks and comments. One that ends in a backslash goes on.
    #[serde(default)]
    pub commands: Vec<String>,
    /// The rest of its section.
    #[serde(default)]
    pub guidance: String,
}

impl Sop {
    pub fn parse(text: &str) -> Self {
        let (mut sop, text) = (Self::default(), text.trim_start());
        // The level of the step being read, and where the guidance that is not yet kept starts.
        let mut open: Option<(HeadingLevel, usize)> = None;
        let mut events = Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter();
        while let Some((event, span)) = events.next() {
            match event {
                Event::Start(Tag::MetadataBlock(_)) if span.start == 0 => sop.read_front_matter(&text[span]),
                Event::Start(Tag::Heading { level, .. }) => {
                    let step = step_heading(&text[span.clone()]);
                    if let Some((_, from)) = open.take_if(|(of_step, _)| step.is_some() || level <= *of_step) {
                        sop.guide(&text[from..span.start]);
                    }
                    open = open.or(step.as_ref().map(|_| (level, span.end)));
                    sop.steps.extend(step);
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) if is_shell(&language) => {
                    let Some((_, from)) = &mut open else { continue };
                    sop.guide(&text[std::mem::replace(from, span.end)..span.start]);
                    let inside = events.by_ref().take_while(|(event, _)| *event != Event::End(TagEnd::CodeBlock));
                    let code: String = inside.map(|(_, span)| &text[span]).collect();
                    sop.steps.last_mut().expect("a step is open").commands.extend(commands(&code));
                }
                _ => {}
            }
        }
        open.into_iter().for_each(|(_, from)| sop.guide(&text[from..]));
        sop
    }

    /// People write `description: Hourly: tidy up` there, which YAML forbids, so each line is cut at its colon.
    fn read_front_matter(&mut self, block: &str) {
        for (key, value) in block.lines().filter_map(|line| line.split_once(':')) {
            let field = match key.trim_end().to_lowercase().as_str() {
                "name" => &mut self.name,
                "role" => &mut self.role,
                "frequency" => &mut self.frequency,
                "description" => &mut self.description,
                _ => continue,
            };
            let value = value.trim();
            let unquoted = ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
            *field = Some(unquoted.unwrap_or(value).to_owned()).filter(|value| !value.is_empty());
        }
    }

    fn guide(&mut self, text: &str) {
        let guidance = &mut self.steps.last_mut().expect("a step is open").guidance;
        let separator = if guidance.is_empty() || text.trim().is_empty() { "" } else { "\n\n" };
        guidance.extend([separator, text.trim()]);
    }

    pub fn to_markdown(&self) -> String {
        let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let fields = [
            ("name", &self.name),
            ("role", &self.role),
            ("frequency", &self.frequency),
            ("description", &self.description),
        ];
        let mut text = String::from("---\n");
        text.extend(fields.iter().filter_map(|(key, value)| Some(format!("{key}: {}\n", one_line(value.as_ref()?)))));
        text += "---\n";
        for (number, Step { title, commands, guidance, .. }) in (1..).zip(&self.steps) {
            text += &format!("\n## Step {number}: {}\n", one_line(title));
            if !guidance.trim().is_empty() {
                text += &format!("\n{}\n", guidance.trim());
            }
            if !commands.is_empty() {
                text += &format!("\n```bash\n{}\n```\n", commands.join("\n"));
            }
        }
        text
    }
}

fn commands(code: &str) -> Vec<String> {
    let (mut commands, mut goes_on) = (Vec::<String>::new(), false);
    for line in code.lines() {
        match (commands.last_mut(), line.trim()) {
            (Some(command), _) if goes_on => command.extend(["\n", line]),
            (_, line) if line.is_empty() || line.starts_with('#') => continue,
            (_, line) => commands.push(line.into()),
        }
        goes_on = line.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1;
    }
    commands
}

fn is_shell(language: &str) -> bool {
    matches!(language.split_whitespace().next().unwrap_or_default().to_lowercase().as_str(), "bash" | "sh" | "shell")
}

fn step_heading(heading: &str) -> Option<Step> {
    let heading = heading.lines().next()?.trim_start_matches([' ', '#']);
    let (word, rest) = heading.split_at_checked(4)?;
    let rest = rest.trim_start();
    let (number, title) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    let id = number.parse().ok().filter(|_| word.eq_ignore_ascii_case("step"))?;
    Some(Step {
        id, title: title.trim_start_matches([' ', ':', '：', '.', '-', '—']).trim().into(), ..Step::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_have_their_commands_and_the_rest_as_guidance() {
        let text = "---\nname: hourly\nrole: \"devops\"\ndescription: Hourly: tidy up\n---\n# Title\n\n## Step 1: Look\nFirst.\n```bash\n# why\n\nls -l\n## Step 9: a comment\n```\nThen.\n#### Aside\n```json\n{}\n```\n### step 2 - Leave\n\n## Notes\nNo step's.\n";
        let sop = Sop::parse(text);
        assert_eq!([sop.role.as_deref(), sop.description.as_deref()], [Some("devops"), Some("Hourly: tidy up")]);
        let guidance = "First.\n\nThen.\n#### Aside\n```json\n{}\n```".into();
        let look = Step { id: 1, title: "Look".into(), commands: vec!["ls -l".into()], guidance };
        assert_eq!(sop.steps, [look, Step { id: 2, title: "Leave".into(), ..Step::default() }]);
        assert_eq!(Sop::parse(&sop.to_markdown()), sop);
    }

    #[test]
    fn a_continued_line_is_one_command() {
        let code = "# not this \\\ndf -h \\\n  /tmp\necho \\\\\nuptime\n";
        assert_eq!(commands(code), ["df -h \\\n  /tmp", "echo \\\\", "uptime"]);
    }
}
