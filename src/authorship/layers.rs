//! Splits the change to one file into each author's part.

use crate::model::{Author, Edit, Step};
use crate::tree::{Change, Version};

/// `net` is the change from the turn's start to now, and `steps` are what others did on the way.
/// Whatever the steps do not explain goes to `default`.
pub fn split(net: &Change, steps: &[Step], default: Author) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    let mut version = net.before;
    for step in steps {
        add(&mut edits, net, default, version, step.before);
        add(&mut edits, net, step.author, step.before, step.after);
        if step.author == Author::Approved {
            edits.clear();
        }
        version = step.after;
    }
    add(&mut edits, net, default, version, net.after);
    edits
}

/// An author's part runs from their first edit to their last.
fn add(
    edits: &mut Vec<Edit>,
    net: &Change,
    author: Author,
    before: Option<Version>,
    after: Option<Version>,
) {
    if before == after {
        return;
    }
    // When a formatter among the checks rewrites the agent's file, the file stays the agent's.
    let follows_the_agent =
        edits.last().filter(|last| author == Author::Check && last.author.may_be_the_agent());
    let author = follows_the_agent.map_or(author, |last| last.author);
    for other in edits.iter_mut().filter(|other| other.author != author) {
        other.is_overwritten = true;
    }
    match edits.iter_mut().find(|edit| edit.author == author) {
        Some(edit) => edit.change.after = after,
        None => edits.push(Edit::new(Change { path: net.path.clone(), before, after }, author)),
    }
}

#[cfg(test)]
mod tests {
    use super::split;
    use crate::model::Author::{self, Agent, Check, Person};
    use crate::model::Step;
    use crate::testing::{change, version};

    /// Each edit as its author, its two contents and whether it is overwritten.
    fn parts(net: [&str; 2], steps: &[(Author, &str, &str)]) -> Vec<(Author, String, bool)> {
        let step = |(author, before, after): &(Author, &str, &str)| Step {
            author: *author,
            before: version(before),
            after: version(after),
        };
        let steps: Vec<Step> = steps.iter().map(step).collect();
        let name =
            |wanted| ["a", "b", "c", "d"].into_iter().find(|name| version(name) == wanted).unwrap();
        (split(&change("file", net[0], net[1]), &steps, Agent).iter())
            .map(|edit| {
                (
                    edit.author,
                    name(edit.change.before).to_owned() + name(edit.change.after),
                    edit.is_overwritten,
                )
            })
            .collect()
    }

    #[test]
    fn each_author_gets_their_own_part() {
        let part =
            |author, contents: &str, is_overwritten| (author, contents.to_owned(), is_overwritten);
        assert_eq!(parts(["a", "b"], &[]), [part(Agent, "ab", false)]);
        assert_eq!(parts(["a", "b"], &[(Person, "a", "b")]), [part(Person, "ab", false)]);
        assert_eq!(
            parts(["a", "c"], &[(Person, "a", "b")]),
            [part(Person, "ab", true), part(Agent, "bc", false)]
        );
        assert_eq!(
            parts(["a", "c"], &[(Person, "b", "c")]),
            [part(Agent, "ab", true), part(Person, "bc", false)]
        );
        assert_eq!(
            parts(["a", "d"], &[(Person, "b", "c")]),
            [part(Agent, "ad", true), part(Person, "bc", true)]
        );
        // The agent has thrown the person's edit away, although the file is as it began.
        assert_eq!(
            parts(["a", "a"], &[(Person, "a", "b")]),
            [part(Person, "ab", true), part(Agent, "ba", false)]
        );
        assert_eq!(parts(["a", "c"], &[(Check, "b", "c")]), [part(Agent, "ac", false)]);
        assert_eq!(parts(["a", "b"], &[(Check, "a", "b")]), [part(Check, "ab", false)]);
    }
}
