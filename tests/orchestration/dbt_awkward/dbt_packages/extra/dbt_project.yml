name: extra
