//! The words and signs of a BIF file.

use core_data::text::quoted;
use core_data::{DataError, Place};

const SIGNS: [char; 8] = ['{', '}', '(', ')', '[', ']', ';', '|'];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token<'a> {
    Word(&'a str),
    Sign(char),
    End,
}

/// Commas count as spaces, since writers differ on where they go.
#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    source: &'a str,
    text: &'a str,
    rest: &'a str,
}

fn ends_word(letter: char) -> bool {
    letter.is_whitespace() || letter == ',' || letter == '"' || SIGNS.contains(&letter)
}

impl<'a> Tokens<'a> {
    pub(super) fn new(source: &'a str, text: &'a str) -> Self {
        Self { source, text, rest: text.trim_start_matches('\u{feff}') }
    }

    /// An error at the line of the last token.
    pub(super) fn error(&self, problem: impl Into<core_data::Message>) -> DataError {
        let read = &self.text[..self.text.len() - self.rest.len()];
        let mut place = Place::default();
        place.file = Some(self.source.into());
        place.line = Some(1 + read.matches('\n').count() as u64);
        place.error(problem)
    }

    pub(super) fn next(&mut self) -> Token<'a> {
        let after = |text: &'a str, end: &str| text.split_once(end).unwrap_or((text, ""));
        loop {
            self.rest = self
                .rest
                .trim_start_matches(|letter: char| letter.is_whitespace() || letter == ',');
            self.rest = match self.rest.split_at_checked(2) {
                Some(("//", comment)) => after(comment, "\n").1,
                Some(("/*", comment)) => after(comment, "*/").1,
                _ => break,
            };
        }
        let (word, rest) = match self.rest.chars().next() {
            None => return Token::End,
            Some(sign) if SIGNS.contains(&sign) => {
                self.rest = &self.rest[1..];
                return Token::Sign(sign);
            }
            Some('"') => after(&self.rest[1..], "\""),
            Some(_) => self.rest.split_at(self.rest.find(ends_word).unwrap_or(self.rest.len())),
        };
        self.rest = rest;
        Token::Word(word)
    }

    /// Takes the next token if it is this sign.
    pub(super) fn takes(&mut self, sign: char) -> bool {
        let mut ahead = *self;
        let is_next = ahead.next() == Token::Sign(sign);
        *self = if is_next { ahead } else { *self };
        is_next
    }

    pub(super) fn unexpected(&self, found: Token<'_>, wanted: &str) -> DataError {
        let found = match found {
            Token::Word(word) => quoted(word),
            Token::Sign(sign) => format!("`{sign}`"),
            Token::End => "the end of the file".into(),
        };
        self.error(format!("a BIF file should have {wanted} here, not {found}"))
    }

    pub(super) fn expect(&mut self, sign: char) -> Result<(), DataError> {
        match self.next() {
            found if found == Token::Sign(sign) => Ok(()),
            found => Err(self.unexpected(found, &format!("`{sign}`"))),
        }
    }

    /// The words up to a sign, which is taken too.
    pub(super) fn words_until(&mut self, end: char) -> Result<Vec<&'a str>, DataError> {
        let mut words = Vec::new();
        loop {
            match self.next() {
                Token::Word(word) => words.push(word),
                Token::Sign('|') if end == ')' && words.len() == 1 => {}
                found if found == Token::Sign(end) => return Ok(words),
                found => return Err(self.unexpected(found, &format!("a word or `{end}`"))),
            }
        }
    }

    /// The words in the rest of a `property`, which may be any text.
    pub(super) fn property(&mut self) -> Vec<&'a str> {
        let all = std::iter::repeat_with(|| self.next());
        let own = all.take_while(|token| !matches!(token, Token::Sign(';') | Token::End));
        own.filter_map(|token| if let Token::Word(word) = token { Some(word) } else { None })
            .collect()
    }
}
