// Package lambda runs a real bootstrap binary behind the Lambda Runtime API, on loopback.
package lambda

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"sync"
	"time"
)

// defaultTimeout is the deadline of an invocation whose context has none: Lambda's longest.
const defaultTimeout = 15 * time.Minute

// Function is one running execution environment. Like Lambda's, it serves one invocation at a time.
type Function struct {
	process *exec.Cmd
	server  *http.Server
	next    chan *invocation
	exited  chan struct{}

	mu      sync.Mutex
	pending map[string]*invocation
	serial  int
}

type invocation struct {
	payload  []byte
	deadline time.Time
	outcome  chan outcome
}

type outcome struct {
	body []byte
	err  error
}

// Start starts the binary, and returns without waiting for it to initialise. env is its whole environment, apart
// from the address of the Runtime API. Its output goes to log, which may be nil.
func Start(binary string, env []string, log io.Writer) (*Function, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	f := &Function{next: make(chan *invocation), exited: make(chan struct{}), pending: map[string]*invocation{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /2018-06-01/runtime/invocation/next", f.serveNext)
	routes.HandleFunc("POST /2018-06-01/runtime/invocation/{id}/{kind}", f.serveOutcome)
	f.server = &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}

	f.process = exec.Command(binary)
	f.process.Env = append([]string{"AWS_LAMBDA_RUNTIME_API=" + listener.Addr().String()}, env...)
	f.process.Stdout, f.process.Stderr = log, log
	if err := f.process.Start(); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	go func() { _ = f.server.Serve(listener) }() // It ends at Close.
	go func() {
		_ = f.process.Wait() // Invoke reports the state.
		close(f.exited)
	}()
	return f, nil
}

// Invoke sends one event and returns the function's answer. The function's own error, and its exit, are errors.
func (f *Function) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	call := &invocation{payload: payload, deadline: time.Now().Add(defaultTimeout), outcome: make(chan outcome, 1)}
	if deadline, ok := ctx.Deadline(); ok {
		call.deadline = deadline
	}
	for queue := f.next; ; queue = nil {
		select {
		case queue <- call:
		case got := <-call.outcome:
			return got.body, got.err
		case <-f.exited:
			return nil, fmt.Errorf("the function ended without an answer: %s", f.process.ProcessState)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (f *Function) serveNext(w http.ResponseWriter, r *http.Request) {
	select {
	case <-r.Context().Done():
	case call := <-f.next:
		f.mu.Lock()
		f.serial++
		id := strconv.Itoa(f.serial)
		f.pending[id] = call
		f.mu.Unlock()
		w.Header().Set("Lambda-Runtime-Aws-Request-Id", id)
		w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(call.deadline.UnixMilli(), 10))
		_, _ = w.Write(call.payload) // If the function has gone, Invoke sees it exit.
	}
}

func (f *Function) serveOutcome(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	call := f.pending[r.PathValue("id")]
	delete(f.pending, r.PathValue("id"))
	f.mu.Unlock()
	if call == nil {
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if r.PathValue("kind") == "error" {
		body, err = nil, fmt.Errorf("the function failed: %s", body)
	}
	call.outcome <- outcome{body, err}
	w.WriteHeader(http.StatusAccepted)
}

// PeakRSS returns the most memory, in bytes, that the running function has had resident. It needs Linux.
func (f *Function) PeakRSS() (int64, error) {
	// The usage that Wait reports is no substitute: it starts from that of the process which forked.
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", f.process.Process.Pid))
	if err != nil {
		return 0, err
	}
	match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0, errors.New("the function is not running")
	}
	kilobytes, err := strconv.ParseInt(string(match[1]), 10, 64)
	return kilobytes << 10, err
}

// Close ends the function.
func (f *Function) Close() error {
	if err := f.process.Process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	<-f.exited
	return f.server.Close()
}
