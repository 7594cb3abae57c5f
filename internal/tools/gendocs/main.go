// Command gendocs writes each type's property tables, from its schema, into its page under docs/types, and the
// policy that a snapshot needs into docs/snapshot.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"cfn-ecs-capacity/internal/cfn/schema"
)

// markers are the lines around what is generated in a page.
type markers struct{ begin, end string }

var tableMarkers = markers{"<!-- BEGIN properties: generated from the schema by make docs -->\n", "<!-- END properties -->\n"}

func main() {
	check := flag.Bool("check", false, "write nothing, and fail if a page is out of date")
	flag.Parse()
	if err := run("docs", *check); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(dir string, check bool) error {
	failures := []error{policyMarkers.refresh(filepath.Join(dir, "snapshot.md"), snapshotPolicy(), check)}
	for _, name := range schema.Names() {
		s, _ := schema.For(name)
		failures = append(failures, tableMarkers.refresh(filepath.Join(dir, "types", kebab(name)+".md"), tables(s), check))
	}
	return errors.Join(failures...)
}

// refresh replaces what lies between a page's markers and keeps the prose around them.
func (m markers) refresh(path, generated string, check bool) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(page), m.begin)
	current, after, found := strings.Cut(rest, m.end)
	switch {
	case !found:
		return fmt.Errorf("%s needs these two lines:\n%s%s", path, m.begin, m.end)
	case current == generated:
		return nil
	case check:
		return fmt.Errorf("%s is out of date: run make docs", path)
	}
	return os.WriteFile(path, []byte(before+m.begin+generated+m.end+after), 0o600)
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

func kebab(name string) string {
	return strings.ToLower(wordStart.ReplaceAllString(name, "$1-$2"))
}
