// Package schemas embeds the resource schemas, the one source of validation, permissions and reference docs.
//
// CloudFormation checks a template against the registered schema before any handler runs, and the enum keyword is
// case-sensitive. So a choice is written as the pattern (?i)^(A|B)$, whose plain words are the canonical spellings.
// A $comment beside a pattern says in words what else the pattern accepts, and completes the sentence "must be ...".
package schemas

import "embed"

// FS holds one file a type, named after the last part of the type's name in lower case.
//
//go:embed *.json
var FS embed.FS
