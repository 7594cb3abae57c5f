package template

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"cfn-ecs-capacity/internal/cfn/schema"
)

// Problem is one fault in a template.
type Problem struct {
	File string
	// Line is 0 for a fault of the whole file.
	Line int
	// Path leads to the faulty value, as in Resources.Hosts.Properties.Tags[0].Key. It may be empty.
	Path  string
	Cause string
}

// Error gives the problem as "file:line: path: cause".
func (p Problem) Error() string {
	place := p.File
	if p.Line > 0 {
		place += ":" + strconv.Itoa(p.Line)
	}
	if p.Path != "" {
		place += ": " + p.Path
	}
	return place + ": " + p.Cause
}

// Problems is every fault found in one template, in the order of their lines.
type Problems []Problem

// Error gives one problem a line.
func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}

// sorted orders the problems by line and drops repetitions.
func (ps Problems) sorted() Problems {
	seen := map[Problem]bool{}
	ps = slices.DeleteFunc(ps, func(p Problem) bool {
		repeated := seen[p]
		seen[p] = true
		return repeated
	})
	slices.SortStableFunc(ps, func(a, b Problem) int { return a.Line - b.Line })
	return ps
}

// fault is a problem whose file and path the caller fills in.
func fault(line int, format string, args ...any) error {
	return Problem{Line: line, Cause: fmt.Sprintf(format, args...)}
}

func suggest(name string, candidates []string) string {
	if best, near := schema.Nearest(name, candidates); near {
		return "; did you mean " + best + "?"
	}
	return ""
}

// place completes an error with this file and a path.
func (t *Template) place(path string, err error) Problem {
	problem := Problem{Cause: err.Error()}
	errors.As(err, &problem)
	problem.File = t.File
	if problem.Path == "" {
		problem.Path = path
	}
	return problem
}

func (t *Template) asProblems(path string, err error) Problems {
	if err == nil {
		return nil
	}
	return Problems{t.place(path, err)}
}

// ProblemsOf gives an error as problems of a file.
func ProblemsOf(file string, err error) Problems {
	var problems Problems
	if errors.As(err, &problems) {
		return problems
	}
	if unreadable := new(fs.PathError); errors.As(err, &unreadable) {
		err = unreadable.Err
	}
	return Problems{(&Template{File: file}).place("", err)}
}
