package server

import (
	"encoding/binary"
	"errors"
	"net/netip"

	"golang.org/x/sys/unix"
)

// The structures of linux/inet_diag.h.
type (
	diagSocket struct {
		LocalPort, RemotePort [2]byte
		Local, Remote         [16]byte
		Interface             uint32
		Cookie                uint64
	}
	diagRequest struct {
		Header           unix.NlMsghdr
		Family, Protocol uint8
		_                [6]byte
		Socket           diagSocket
	}
	diagAnswer struct {
		Header     unix.NlMsghdr
		_          [4]byte
		Socket     diagSocket
		_          [3]uint32
		UID, Inode uint32
	}
)

// socketOwner asks the kernel whose TCP socket has these two ends. Unlike a read of /proc/net/tcp,
// that costs the same however many sockets there are.
func socketOwner(local, remote netip.AddrPort) (uid int, err error) {
	const anyCookie = 1<<64 - 1
	request := diagRequest{Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP, Socket: diagSocket{Cookie: anyCookie}}
	request.Header = unix.NlMsghdr{Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	if local.Addr().Is4() {
		request.Family = unix.AF_INET
	}
	binary.BigEndian.PutUint16(request.Socket.LocalPort[:], local.Port())
	binary.BigEndian.PutUint16(request.Socket.RemotePort[:], remote.Port())
	copy(request.Socket.Local[:], local.Addr().AsSlice())
	copy(request.Socket.Remote[:], remote.Addr().AsSlice())

	answer, err := askKernel(request)
	if err != nil {
		return 0, err
	}
	// In place of a connection that is gone, the kernel offers a listener on its port. A socket that
	// its program has closed has no inode, and shows as root's.
	if answer.Socket.RemotePort != request.Socket.RemotePort || answer.Inode == 0 {
		return 0, errNoSocket
	}
	return int(answer.UID), nil
}

func askKernel(request diagRequest) (answer diagAnswer, err error) {
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return answer, err
	}
	defer unix.Close(socket)
	message, _ := binary.Append(nil, binary.NativeEndian, request) // its size is fixed
	if _, err := unix.Write(socket, message); err != nil {
		return answer, err
	}
	// The kernel has answered by the time that the write returns.
	reply := make([]byte, 1024)
	if _, err := unix.Read(socket, reply); err != nil {
		return answer, err
	}
	_, _ = binary.Decode(reply, binary.NativeEndian, &answer) // the buffer is long enough
	if answer.Header.Type != unix.NLMSG_ERROR {
		return answer, nil
	}
	err = unix.Errno(-int32(binary.NativeEndian.Uint32(reply[unix.NLMSG_HDRLEN:])))
	if errors.Is(err, unix.ENOENT) {
		err = errNoSocket
	}
	return answer, err
}
