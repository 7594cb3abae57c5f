package lambda

import (
	"context"
	"errors"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestMain makes the test binary its own function.
func TestMain(m *testing.M) {
	if os.Getenv("AWS_LAMBDA_RUNTIME_API") != "" {
		lambda.Start(obey)
	}
	m.Run()
}

func obey(ctx context.Context, order string) (int64, error) {
	switch order {
	case "fail":
		return 0, errors.New("as ordered")
	case "exit":
		os.Exit(3)
	}
	deadline, _ := ctx.Deadline()
	return deadline.Unix(), nil
}

func TestAFunctionAnswersFailsAndExits(t *testing.T) {
	f, err := Start(os.Args[0], nil, nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, f.Close()) })
	ctx, cancel := context.WithDeadline(t.Context(), time.Unix(4_000_000_000, 0))
	defer cancel()

	_, err = f.Invoke(ctx, []byte(`"fail"`))
	assert.ErrorContains(t, err, "as ordered")

	answer, err := f.Invoke(ctx, []byte(`"tell the deadline"`))
	require.NoError(t, err)
	assert.Equal(t, "4000000000", string(answer))

	if runtime.GOOS == "linux" {
		peak, err := f.PeakRSS()
		require.NoError(t, err)
		assert.Greater(t, peak, int64(1<<20))
	}

	_, err = f.Invoke(ctx, []byte(`"exit"`))
	assert.ErrorContains(t, err, "exit status 3")
}
