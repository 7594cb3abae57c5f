package install

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/install/archive"
)

const (
	mainStack     = "ecs-capacity"
	artifactStack = "ecs-capacity-artifacts"
	// tokenExport is the installation's export. By it a Region has one installation, whatever its stack is called.
	tokenExport = "ecs-capacity-service-token" //nolint:gosec // The name of an export.
	roleOutput  = "ExecutionRoleArn"
	// unversioned stands for the version of a stack from before there was an output for it.
	unversioned = "an early version"
)

// find returns the installation's stack, or nil.
func find(ctx context.Context, cfn *cloudformation.Client) (*Stack, error) {
	pages := cloudformation.NewListExportsPaginator(cfn, &cloudformation.ListExportsInput{})
	own, err := describe(ctx, cfn, mainStack)
	for err == nil && own.Output(roleOutput) == "" && pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("look for the export %s: %w", tokenExport, err)
		}
		for _, export := range page.Exports {
			if aws.ToString(export.Name) == tokenExport {
				return describe(ctx, cfn, aws.ToString(export.ExportingStackId))
			}
		}
	}
	return own, err
}

func (s *Stack) version() string {
	if s.Output(roleOutput) == "" {
		return ""
	}
	return cmp.Or(s.Output(archive.VersionOutput), unversioned)
}

// Version returns the version that is installed in the Region, or "" when there is none.
func Version(ctx context.Context, api *awsapi.Clients) (string, error) {
	installed, err := find(ctx, api.CloudFormation())
	return installed.version(), err
}

// installation returns the stack that this package may change, or nil, once no operation is under way on it.
// withStackSet says what to do about an installation that a StackSet has made.
func (a *Account) installation(ctx context.Context, withStackSet string) (*Stack, error) {
	installed, err := find(ctx, a.cfn)
	switch {
	case err != nil || installed == nil:
		return nil, err
	case installed.name() == mainStack:
		return a.Await(ctx, mainStack)
	}
	advice := "Update or delete that stack in the way that it was made"
	if strings.HasPrefix(installed.name(), "StackSet-") {
		advice = withStackSet
	}
	return nil, fmt.Errorf("nothing was changed: in account %s, Region %s, the stack %s has installed %s. %s",
		a.ID, a.Region, installed.name(), installed.version(), advice)
}
