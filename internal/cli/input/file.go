package input

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/cfn/template"
)

// File is the value of --parameters.
type File struct {
	path string
	// Deployed says that the stack is a snapshot's, which knows the previous values.
	Deployed bool
	// ParameterFile and Notes are set by AddTo.
	template.ParameterFile
	Notes []string
}

// FileFlag declares --parameters.
func FileFlag(flags *pflag.FlagSet) *File {
	f := &File{}
	flags.Func("parameters", "read parameters from a JSON `FILE`, as the AWS CLI or CodePipeline takes it; -p wins", func(path string) error {
		if f.path != "" || path == "" {
			return errors.New("give one file")
		}
		f.path = strings.TrimPrefix(path, "file://") // As the AWS CLI has it.
		return nil
	})
	return f
}

var unseen = regexp.MustCompile(`^\s|\s$|[\x00-\x08\x1b\x{A0}\x{200B}\x{FEFF}]`)

// Path is "" without the flag.
func (f *File) Path() string { return f.path }

// AddTo adds the file's parameters to those that are given already, which win.
func (f *File) AddTo(given Parameters) (err error) {
	if f.path == "" {
		return nil
	}
	if f.ParameterFile, err = template.LoadParameters(f.path); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(f.Values)) {
		if _, set := given[key]; set {
			continue
		}
		if given[key] = f.Values[key]; unseen.MatchString(given[key]) {
			f.note("The value of %s has a space at one end or an invisible character. Like AWS, ecscap keeps it.", key)
		}
	}
	f.Previous = slices.DeleteFunc(f.Previous, func(key string) bool { _, set := given[key]; return set || f.Deployed })
	for _, key := range f.Previous {
		f.note("%s has UsePreviousValue, which only the deployed stack knows: its default stands in. -p %[1]s=VALUE gives the real one.", key)
	}
	if f.StackPolicy {
		f.note("The StackPolicy is not enforced.")
	}
	return nil
}

// ApplyTo gives the file's tags to a stack's successive versions. A parameter with UsePreviousValue keeps its first
// default through them, whatever the later ones say.
func (f *File) ApplyTo(versions []*project.Project) {
	kept := map[[2]string]string{}
	for _, p := range versions {
		for _, root := range p.Roots {
			root.Tags, root.Parameters = merged(root.Tags, f.Tags), merged(root.Parameters, nil)
			for _, key := range f.Previous {
				id := [2]string{root.Name, key}
				if value, ok := kept[id]; ok {
					root.Parameters[key] = value
				} else if value, ok := root.Template.Default(key); ok {
					kept[id] = value
				}
			}
		}
	}
}

func merged(under, over map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

func (f *File) note(format string, args ...any) {
	f.Notes = append(f.Notes, f.path+": note: "+fmt.Sprintf(format, args...))
}
