package ecscap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"cfn-ecs-capacity/internal/sim"
)

var serveCommand = command{
	name:    "serve",
	summary: "Offer a simulated AWS account on loopback",
	details: `Serves ECS, EC2 Auto Scaling and what they need to the AWS CLI, boto3 and any other client, until it
is interrupted. It prints the environment that points a client at it. Nothing is saved.`,
	define: func(flags *pflag.FlagSet) action {
		var s server
		flags.StringVar(&s.address, "listen", "127.0.0.1:4566", "loopback `ADDRESS`; port 0 takes any free one")
		flags.Float64Var(&s.speed, "speed", 1, "let simulated time pass `N` times as fast as real time")
		flags.BoolVar(&s.hostile, "hostile", false, "answer some reads from the past, and apply AWS's rate limits")
		return s.run
	},
}

type server struct {
	address string
	speed   float64
	hostile bool
}

func (s *server) run(ctx context.Context, c console, _ []string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	account := sim.New(sim.Options{Start: time.Now().UTC(), Calm: !s.hostile})
	defer account.Close()
	listener, err := account.Gateway.Listen(s.address, s.speed)
	if err != nil {
		return listenError(err)
	}
	printEnvironment(c.out, listener.URL, account.Gateway.Region)
	<-ctx.Done()
	if err := listener.Close(); err != nil {
		return err
	}
	fmt.Fprintln(c.err, "Stopped. The simulated account is gone.")
	return nil
}

// listenError tells a socket that cannot be had from an address or a speed that the gateway refuses.
func listenError(err error) error {
	if errors.As(err, new(*net.OpError)) {
		return fmt.Errorf("%w; choose another port with --listen, or any free one with --listen 127.0.0.1:0", err)
	}
	return usageError{err}
}

// printEnvironment prints a shell script. Its keys are dummies, so a client that misses the endpoint reaches no account.
func printEnvironment(w io.Writer, url, region string) {
	fmt.Fprintf(w, `# A simulated AWS account is listening until you press Ctrl-C. In another shell:
unset AWS_PROFILE AWS_DEFAULT_PROFILE AWS_SESSION_TOKEN
export AWS_ENDPOINT_URL=%s
export AWS_REGION=%s AWS_DEFAULT_REGION=%[2]s
export AWS_ACCESS_KEY_ID=simulated AWS_SECRET_ACCESS_KEY=simulated
export AWS_EC2_METADATA_DISABLED=true
# Then, for example: aws ecs create-cluster --cluster-name main
`, url, region)
}
