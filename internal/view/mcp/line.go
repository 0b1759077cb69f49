package mcp

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Once the input has ended, a wait has lastWait to go, and all answers have lastAnswers.
const lastWait, lastAnswers = 3 * time.Second, 20 * time.Second

// line is the connection to the client. The SDK drops its answers when it
// learns that the input has ended, so line tells it only once they are written.
type line struct {
	sdk.Connection
	transport sdk.Transport
	hungUp    context.Context
	hangUp    context.CancelFunc
	// owed holds the ids of the requests that have no answer yet, and answered signals that one has left it.
	owed     sync.Map
	answered chan struct{}
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

func newLine(in io.Reader, out io.Writer) *line {
	l := &line{transport: &sdk.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}}, answered: make(chan struct{}, 1)}
	l.hungUp, l.hangUp = context.WithCancel(context.Background())
	return l
}

func (l *line) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	l.Connection, err = l.transport.Connect(ctx)
	return l, err
}

func (l *line) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := l.Connection.Read(ctx)
	if err != nil {
		l.hangUp()
		l.drain(ctx)
	} else if asked, ok := message.(*jsonrpc.Request); ok && asked.IsCall() && asked.Method != "subscriptions/listen" {
		// A subscription is answered only when the connection ends.
		l.owed.Store(asked.ID, true)
	}
	return message, err
}

func (l *line) Write(ctx context.Context, message jsonrpc.Message) error {
	err := l.Connection.Write(ctx, message)
	if answer, ok := message.(*jsonrpc.Response); ok {
		l.owed.Delete(answer.ID)
		select {
		case l.answered <- struct{}{}:
		default:
		}
	}
	return err
}

func (l *line) drain(ctx context.Context) {
	ctx, stop := context.WithTimeout(ctx, lastAnswers)
	defer stop()
	for id := range l.owed.Range {
		for _, owed := l.owed.Load(id); owed; _, owed = l.owed.Load(id) {
			select {
			case <-l.answered:
			case <-ctx.Done():
				return
			}
		}
	}
}
