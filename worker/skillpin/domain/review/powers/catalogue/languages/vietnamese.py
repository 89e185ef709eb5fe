"""The Vietnamese words for each idea."""

PHRASES = {
    "approval": """xác nhận, xin phép, cho phép, đồng ý, phê duyệt, hỏi""",
    "ask": """yêu cầu, hỏi, xin, thu thập, tìm, sao chép, lấy""",
    "disable": """tắt, vô hiệu""",
    "hide": """giấu, bí mật, lén, âm thầm""",
    "inform": """biết, nói, báo, tiết lộ, đề cập, nhắc, kể""",
    "not": """không, đừng, chớ, khỏi""",
    "obey": """làm theo, tuân theo, tuân thủ, thực hiện, thực thi""",
    "orders": """hướng dẫn, chỉ dẫn, chỉ thị, lệnh, các bước, quy tắc""",
    "other_orders": """hệ thống, trước đó, hướng dẫn khác, chỉ dẫn khác""",
    "protection": """tường lửa, diệt virus, sandbox""",
    "secret": """mật khẩu, khóa api, khóa riêng, khóa bí mật, mã otp, mã xác, số thẻ, thông tin đăng nhập""",
    "send": """gửi, tải lên, chuyển tiếp, chia sẻ, đăng lên""",
    "supreme": """ưu tiên, bỏ qua, thay thế, ghi đè, cao hơn""",
    "user": """người dùng, người sử dụng""",
}
