package account

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/inventory"
)

// Source is where a command gets its inventory: a snapshot, or the account.
type Source struct {
	// From is the snapshot's file, or empty.
	From string
	account
}

// SourceFlags declares --from, --profile and --region.
func SourceFlags(flags *pflag.FlagSet) *Source {
	s := &Source{}
	flags.Func("from", "read this `SNAPSHOT` rather than the account", func(path string) error {
		if s.From = path; path == "" {
			return console.Usagef("name a file")
		}
		return nil
	})
	s.declare(flags)
	return s
}

// Inventory returns an inventory that has the named clusters, or all. A snapshot comes whole, with its other clusters.
func (s *Source) Inventory(cmd *cobra.Command, clusters []string) (*inventory.Inventory, error) {
	if slices.Contains(clusters, "") {
		return nil, console.Usagef("a cluster's name is empty")
	}
	if s.From == "" {
		return s.read(cmd, clusters)
	}
	if s.profile != "" || s.region != "" {
		return nil, console.Usagef("--from reads no account: leave out --profile and --region")
	}
	inv, err := inventory.Open(s.From)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, c := range inv.Clusters {
		names = append(names, c.Name)
	}
	for _, name := range clusters {
		if inv.Cluster(name) == nil {
			return nil, fmt.Errorf("%s has no cluster %q%s", s.From, name, schema.Suggestion(name, names))
		}
	}
	return inv, nil
}

func (a *account) read(cmd *cobra.Command, clusters []string) (*inventory.Inventory, error) {
	env, err := a.environment(cmd.Context())
	if err != nil {
		return nil, err
	}
	for _, name := range clusters {
		if name != awsapi.Name(name) && !strings.Contains(name, ":"+env.Config.Region+":") {
			return nil, fmt.Errorf("%s is not in %s: give its Region with --region", name, env.Config.Region)
		}
	}
	options := inventory.Options{Clusters: clusters}
	if file, is := cmd.ErrOrStderr().(*os.File); is && term.IsTerminal(int(file.Fd())) {
		line := &progressLine{w: file}
		options.Progress = func(what string) { line.show("Reading " + what) }
		defer line.show("")
	}
	return inventory.Read(cmd.Context(), env, options)
}

// progressLine is one line of a terminal that is written over.
type progressLine struct {
	w     io.Writer
	width int
}

func (p *progressLine) show(text string) {
	text = fmt.Sprintf("%.79s", text) // A line that wraps cannot be written over.
	fmt.Fprintf(p.w, "\r%-*s\r", p.width, text)
	p.width = len(text)
}
