// Package defects shows that the sweep and the histories can fail. Each defect is a small patch to the product, which
// go build -overlay applies without touching the checkout.
package defects

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// Defect is a patch, and the run that has to catch it.
type Defect struct {
	Name, What string
	// File is relative to the module's root. Old occurs in it exactly once, and New takes its place.
	File, Old, New string
	// Args are the flags of the faults command, and Symptom is a regular expression for the violation.
	Args, Symptom string
}

// Patched returns the file with the defect in it. root is the module's.
func (d Defect) Patched(root string) ([]byte, error) {
	text, err := os.ReadFile(filepath.Join(root, d.File))
	if err != nil {
		return nil, fmt.Errorf("the defect %s no longer applies: %w", d.Name, err)
	}
	if n := strings.Count(string(text), d.Old); n != 1 {
		return nil, fmt.Errorf("the defect %s no longer applies: %s has %q %d times, not once", d.Name, d.File, d.Old, n)
	}
	return []byte(strings.Replace(string(text), d.Old, d.New, 1)), nil
}

// Catch builds the faults command with the defect and runs it. It returns the first line of the violation, and the
// line that shows the symptom. sound is the command without the defect, which must pass the same run: otherwise a bug in
// the product could stand in for the defect.
func (d Defect) Catch(ctx context.Context, root, sound string) (evidence string, err error) {
	if output, err := d.try(ctx, sound); err != nil {
		return "", fmt.Errorf("the run for %s fails without the defect: %w\n%s", d.Name, err, output)
	}
	dir, err := os.MkdirTemp("", "defect")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	program, err := d.build(ctx, root, dir)
	if err != nil {
		return "", err
	}
	output, err := d.try(ctx, program)
	exit, _ := errors.AsType[*exec.ExitError](err)
	if evidence = d.evidence(output); exit == nil || exit.ExitCode() != 1 || evidence == "" {
		return "", fmt.Errorf("the defect %s was not caught with the symptom %q:\n%s", d.Name, d.Symptom, output)
	}
	return evidence, nil
}

func (d Defect) try(ctx context.Context, program string) (string, error) {
	output, err := exec.CommandContext(ctx, program, append(strings.Fields(d.Args), "-limit", "2")...).CombinedOutput()
	return string(output), err
}

func (d Defect) evidence(output string) string {
	symptom := regexp.MustCompile(`(?m)^.*(` + d.Symptom + `).*$`)
	for _, violation := range strings.Split(output, "VIOLATION in ")[1:] {
		if line := symptom.FindString(violation); line != "" {
			run, _, _ := strings.Cut(violation, "\n")
			run, _, _ = strings.Cut(run, ", from ")
			return fmt.Sprintf("%s\n%.200s", run, strings.Trim(line, " \t-"))
		}
	}
	return ""
}

func (d Defect) build(ctx context.Context, root, dir string) (program string, err error) {
	patched, err := d.Patched(root)
	if err != nil {
		return "", err
	}
	source, overlay, program := filepath.Join(dir, "patched.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "faults")
	description, err := json.Marshal(map[string]any{"Replace": map[string]string{filepath.Join(root, d.File): source}})
	if err = errors.Join(err, os.WriteFile(source, patched, 0o600), os.WriteFile(overlay, description, 0o600)); err != nil {
		return "", err
	}
	build := exec.CommandContext(ctx, "go", "build", "-overlay", overlay, "-ldflags", "-s -w", "-o", program, "./internal/tools/faults")
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("the defect %s no longer compiles: %w\n%s", d.Name, err, output)
	}
	return program, nil
}

// Root returns the root of the module that the working directory is in.
func Root(ctx context.Context) (string, error) {
	output, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "cfn-ecs-capacity").Output()
	if err != nil {
		return "", fmt.Errorf("the defects need Go and a checkout to run in: %w", err)
	}
	return strings.TrimSpace(string(output)), nil
}
