package account

import (
	"context"
	"fmt"
	"io"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/install"
)

// installation is the Region's, in the output of status. Its JSON names are a public format.
type installation struct {
	Version string `json:"version,omitempty"`
	// Failure says why the version is not known. That does not fail the command, whose user may only read the ledger.
	Failure string `json:"failure,omitempty"`
}

func installationOf(ctx context.Context, api *awsapi.Clients) installation {
	version, err := install.Version(ctx, api)
	if err != nil {
		return installation{Failure: err.Error()}
	}
	return installation{Version: version}
}

func (i installation) print(w io.Writer) {
	switch {
	case i.Failure != "":
		fmt.Fprintf(w, "Installed: not known (%s)\n", i.Failure)
	case i.Version != "":
		fmt.Fprintf(w, "Installed: %s\n", i.Version)
	}
}
