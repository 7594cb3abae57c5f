// Package serve is ecscap serve.
package serve

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/cli/input"
	"cfn-ecs-capacity/internal/sim"
)

// Command returns ecscap serve.
func Command() *cobra.Command {
	s := server{values: input.Parameters{}}
	cmd := &cobra.Command{
		Use:   "serve [FILE...]",
		Short: "Offer a simulated AWS account on loopback",
		Long: `Serves ECS, EC2 Auto Scaling and what they need to the AWS CLI, boto3, Terraform and other clients, until it
is interrupted. It prints the environment that points a client at it. Nothing is saved.

It first creates a stack from each template or cloud assembly, and answers CloudFormation's read calls for them.`,
		Example: `  ecscap serve
  ecscap serve hosts.yml -p InstanceType=m7i.large
  ecscap serve --listen 127.0.0.1:0 --speed 60`,
		Args: cobra.ArbitraryArgs,
		RunE: s.run,
	}
	flags := cmd.Flags()
	s.given, s.file = input.ParameterFlag(flags), input.FileFlag(flags)
	flags.Var(s.values, "value", "set an export, SSM parameter or secret, as `NAME=VALUE`; repeatable")
	flags.StringVar(&s.address, "listen", "127.0.0.1:4566", "loopback `ADDRESS`; port 0 takes any free one")
	flags.Float64Var(&s.speed, "speed", 1, "let simulated time pass `N` times as fast as real time")
	flags.BoolVar(&s.hostile, "hostile", false, "answer some reads from the past, and apply AWS's rate limits")
	flags.StringArrayVar(&s.loadBalancers, "load-balancer", nil, "let a target group exist by its `ARN`, or a Classic Load Balancer by its name (repeatable)")
	return cmd
}

type server struct {
	address       string
	speed         float64
	hostile       bool
	loadBalancers []string
	given, values input.Parameters
	file          *input.File
}

// age is how long ago the stacks' creation began. It takes simulated time, and the account's clock must not run ahead of
// its clients'.
const age = time.Hour

func (s *server) run(cmd *cobra.Command, files []string) error {
	plan, err := s.plan(files)
	if err != nil {
		return err
	}
	account := sim.New(sim.Options{Start: time.Now().UTC().Add(-age), Calm: !s.hostile, SkipWire: true})
	defer account.Close()
	notes, err := plan.CreateIn(account)
	console.PrintList(cmd.ErrOrStderr(), "Where the simulation differs from AWS:", notes)
	if err != nil {
		return err
	}
	account.Loop.Wait(nil, max(time.Since(account.Loop.Now()), 0))
	for _, d := range plan.Deployments {
		fmt.Fprintf(cmd.OutOrStdout(), "# Created the stack %s.\n", d.Stack)
	}
	return s.listen(cmd, account, len(files) > 0)
}

func (s *server) listen(cmd *cobra.Command, account *sim.Account, hasStacks bool) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	account.Compute.Isolate(s.loadBalancers...)
	listener, err := account.Gateway.Listen(s.address, s.speed)
	if err != nil {
		return listenError(err)
	}
	printEnvironment(cmd.OutOrStdout(), listener.URL, account.Gateway.Region, hasStacks)
	<-ctx.Done()
	if err := listener.Close(); err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "Stopped. The simulated account is gone.")
	return nil
}

// listenError tells a socket that cannot be had from an address or a speed that the gateway refuses.
func listenError(err error) error {
	if errors.As(err, new(*net.OpError)) {
		return fmt.Errorf("%w; choose another port with --listen, or any free one with --listen 127.0.0.1:0", err)
	}
	return console.Usagef("%w", err)
}

// printEnvironment prints a shell script. Its keys are dummies, so a client that misses the endpoint reaches no account.
func printEnvironment(w io.Writer, url, region string, hasStacks bool) {
	example := "aws ecs create-cluster --cluster-name main"
	if hasStacks {
		example = "ecscap snapshot"
	}
	fmt.Fprintf(w, `# A simulated AWS account is listening until you press Ctrl-C. In another shell:
unset AWS_PROFILE AWS_DEFAULT_PROFILE AWS_SESSION_TOKEN
export AWS_ENDPOINT_URL=%s
export AWS_REGION=%s AWS_DEFAULT_REGION=%[2]s
export AWS_ACCESS_KEY_ID=simulated AWS_SECRET_ACCESS_KEY=simulated
export AWS_EC2_METADATA_DISABLED=true
# Then, for example: %[3]s
`, url, region, example)
}
