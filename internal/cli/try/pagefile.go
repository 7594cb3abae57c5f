package try

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/cli/try/page"
	"cfn-ecs-capacity/internal/version"
)

// setPagePath takes the value of --report. Asking for the extension saves old.yml in "try --report old.yml new.yml".
func (o *options) setPagePath(path string) error {
	if !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(path))) {
		return errors.New("the page's name must end with .html")
	}
	o.pagePath, o.Sample = path, true
	return nil
}

// rehearseWithPage writes the page of --report, however the trial ends.
func (o *options) rehearseWithPage(w io.Writer, files []string, r *report) error {
	p := &page.Page{Title: strings.Join(files, " → "), About: o.about(), Allowed: o.Allowed}
	if o.pagePath == "" {
		return o.rehearse(w, files, r, p)
	}
	file, err := createPage(o.pagePath, slices.Concat(files, o.with, o.dependents, []string{o.file.Path(), o.snapshot}))
	if err != nil {
		return console.Usagef("--report: %w", err)
	}
	if err = o.rehearse(w, files, r, p); err != nil {
		p.Failure = err.Error()
	}
	o.hideValues(&p.Hidden)
	buffer := bufio.NewWriter(file)
	if failed := errors.Join(p.Write(buffer), buffer.Flush(), file.Close()); failed != nil {
		return errors.Join(err, fmt.Errorf("--report: %w", failed))
	}
	return err
}

// createPage empties the file at once, so that an interrupted trial leaves no earlier verdict behind.
func createPage(path string, inputs []string) (*os.File, error) {
	if existing, err := os.Stat(path); err == nil {
		for _, name := range inputs {
			if input, err := os.Stat(name); err == nil && os.SameFile(existing, input) {
				return nil, fmt.Errorf("%s would overwrite the input %s", path, name)
			}
		}
	}
	return os.Create(path)
}

func (o *options) about() string {
	text := fmt.Sprintf("Played by ecscap %s in a simulated account, with seed %d. Times are estimates.", version.Version, o.Seed)
	if len(o.Faults) > 0 {
		text += " Faults: " + strings.Join(o.faultNames, ", ") + "."
	}
	return text
}

// addFault takes a value of --fault. Only the name is for the page: the value is often a parameter's.
func (o *options) addFault(text string) error {
	name, _, _ := strings.Cut(text, "=")
	o.faultNames = append(o.faultNames, name)
	return o.Faults.Add(text)
}

func (o *options) hideValues(hidden *page.Hidden) {
	for _, values := range []map[string]string{o.given, o.then, o.Values} {
		for name, value := range values {
			hidden.Add(name, value, false)
		}
	}
	for _, d := range o.Deployments {
		hideSecrets(hidden, d.Input.Template, d.Input.Parameters, d.Input.Nested)
	}
}

func hideSecrets(hidden *page.Hidden, t *template.Template, given map[string]string, nested project.Nested) {
	for _, name := range t.NoEcho() {
		fallback, _ := t.Default(name)
		hidden.Add(name, fallback, true)
		hidden.Add(name, given[name], true)
	}
	for _, children := range nested {
		for _, child := range children {
			hideSecrets(hidden, child.Template, child.Parameters, child.Nested)
		}
	}
}
